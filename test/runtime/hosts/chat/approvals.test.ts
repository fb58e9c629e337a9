import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { DEFAULT_REPLIES } from "../../../../runtime/core/index.js";
import { project, workflow } from "../../../support/project.js";
import { typeErrorsIn } from "../../../support/tsc.js";
import { spexcTest } from "../../../toolchain/testing/support.js";
import { socketTo } from "../server/bots.js";
import { deployment } from "../server/support.js";
import { chatbot, flow, inOrder, llm } from "./support.js";

const { needsApproval, stillWaiting } = DEFAULT_REPLIES;
const TOOLS = {
  "tools.ts": `import { appendFileSync } from "node:fs";
/** Refund. */
export function refund(customer: string, amount: number): string {
  appendFileSync("ledger.txt", JSON.stringify([customer, amount]));
  return "paid";
}
`,
  "ledger.txt": "",
};
const RULES = {
  approve: [{ tool: "refund", when: "amount > 100" }],
  allow: [{ tool: "refund", when: "amount < main._most" }],
  bind: { refund: { customer: "main._customer" } },
};
const KNOWN = { set: { _customer: "Ann-17", _most: 1000 } };
const DESK = {
  ...RULES,
  main: flow([
    KNOWN,
    { call: "refund", args: { amount: "_user_input" } },
    { if: "refund.success", then: [{ bot: "Paid" }], else: [{ bot: "Not paid" }] },
  ]),
};

describe.concurrent("a chatbot's call that needs approval", () => {
  test("waits for the operator, across processes, and not for the user", async (context) => {
    const bot = await chatbot(context, DESK, TOOLS);
    const { said, turns } = await bot.talk(["20", "5000", "150", "yes"]);
    expect(said).toEqual([["Paid"], ["Not paid"], [needsApproval], [stillWaiting]]);
    const [{ id, prompt }] = turns[2].approvals;
    expect(prompt).toContain('Run refund {"amount": 150, "customer": "Ann-17"}?');
    const answer = (text, lines = []) => bot.talk(lines, inOrder(), { args: ["--answer", text] });
    const next = await answer(`${id}=yes`, ["200"]);
    expect(next.said).toEqual([["Paid"], [needsApproval]]);
    expect((await answer(`${id}=yes`)).stderr).toContain(`no call ${id} waits`);
    expect((await answer(`${next.turns[1].approvals[0].id}=no`)).said).toEqual([["Not paid"]]);
    expect(bot.read("ledger.txt")).toBe('["Ann-17",20]["Ann-17",150]');
    bot.write("tools.ts", "");
    expect(await typeErrorsIn(bot)).toBe("");
  });

  test("may be a model's, of a workflow, and is refused while a bound arg is unset", async (context) => {
    const settle = workflow(
      [{ tool: { name: "refund", arguments: { amount: "{{sum}}", customer: "Eve" } } }],
      {
        name: "settle",
        tools: ["tools.ts"],
        inputs: { sum: "number" },
      },
    );
    const agents = {
      ...RULES,
      tools: ["tools.ts", "settle.yaml"],
      approve: ["settle"],
      main: flow([{ call: "clerk" }, KNOWN, { call: "clerk" }]),
      clerk: llm("Refund.", { uses: ["refund", "settle"] }),
    };
    const bot = await chatbot(context, agents, { ...TOOLS, "settle.yaml": settle });
    const call = (name, given) => ({ call: { name, arguments: given } });
    const first = await bot.talk(
      ["Pay me"],
      inOrder(
        call("refund", { amount: 1, customer: "Eve" }),
        { bot: "", status: "complete" },
        call("settle", { sum: 7 }),
      ),
    );
    expect(first.requests[1].messages.at(-1).content).toBe(
      "error: not run: refund needs `customer`, which is not known yet",
    );
    expect(JSON.stringify(first.requests[0].tools)).not.toContain("customer");
    const args = ["--answer", `${first.turns[0].approvals[0].id}=yes`];
    const second = await bot.talk([], inOrder({ bot: "Done", status: "running" }), { args });
    expect([second.said, bot.read("ledger.txt")]).toEqual([[["Done"]], '["Ann-17",7]']);
    expect(JSON.stringify(second.requests)).not.toContain("Ann-17");
  });

  test("is answered on the server with its token, and not with a pass", async (context) => {
    const token = "the-token-of-this-server";
    const bearer = (credential) => ({ authorization: `Bearer ${credential}` });
    const app = await deployment(context, { "desk.yml": stringify(DESK), ...TOOLS });
    const server = await app.start([], { SPEXC_TOKEN: token });
    const { pass } = (await server.post("/v1/bots/desk/passes", { sender: "ada" }, bearer(token))).body;
    const socket = await socketTo(context, `${server.url}/v1/ws/chat/desk?access_token=${pass}`);
    socket.send("150");
    while ((await socket.next()) !== needsApproval);
    const list = (credential) => server.get("/v1/bots/desk/approvals", bearer(credential));
    const [{ id, sender }] = (await list(token)).body;
    const answer = (credential) =>
      server.post(`/v1/bots/desk/approvals/${id}`, { text: "yes" }, bearer(credential));
    expect([sender, (await list(pass)).status, (await answer(pass)).status]).toEqual(["web/ada", 401, 401]);
    expect([(await answer(token)).status, await socket.next()]).toEqual([200, "Paid"]);
    expect([(await list(token)).body, (await answer(token)).status]).toEqual([[], 404]);
  });

  test("can be expected by a test, as can a refusal", async (context) => {
    const turns = [
      { user: "5000", bot: "Not paid", expect: { refused: { refund: [{ amount: 5000 }] }, approvals: 0 } },
      {
        user: "150",
        operator: "yes",
        bot: [needsApproval, "Paid"],
        expect: { approvals: 1, tool_calls: { refund: 1 } },
      },
    ];
    const tests = [
      { name: "right", turns, tools: { refund: { returns: "paid" } } },
      { name: "wrong", turns: [{ user: "5000", expect: { refused: { refund: 0 } } }] },
    ];
    const folder = project(context, {
      "desk.yml": stringify(DESK),
      "desk.test.yaml": stringify({ program: "desk.yml", tests }),
      ...TOOLS,
    });
    expect((await spexcTest(folder)).messages).toEqual([
      expect.stringContaining("refused calls of `refund`"),
    ]);
  });
});
