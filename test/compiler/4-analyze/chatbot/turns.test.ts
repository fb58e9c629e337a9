import { expect, test } from "vitest";
import { CHAT_PRELUDE, emitChatbotLean } from "../../../../compiler/6-emit/lean/chatbot.js";
import { InstalledLean } from "../../../../toolchain/system/lean/installed.js";
import { proveChatbots } from "../../../../toolchain/verify/chatbots.js";
import { isError } from "../../../../toolchain/verify/lean.js";
import { needsLean, WITH_LEAN } from "../../../support/lean.js";
import { project } from "../../../support/project.js";
import { canSpin, generateFlows } from "../../2-lower/adl/flows.js";
import { checkChatbot, main } from "../../2-lower/adl/support.js";

function sample(count) {
  return Array.from({ length: count }, (_, seed) => {
    const agents = generateFlows(seed);
    const { chatbots, codes, found } = checkChatbot(agents, { "tools.py": "def work():\n    pass\n" });
    expect(found.filter(({ severity, code }) => severity === "error" && code !== "loop-endless")).toEqual([]);
    return {
      seed,
      checked: chatbots[0],
      isFlagged: codes.some((code) => code.startsWith("loop-")),
      spins: canSpin(agents),
    };
  });
}

test("every random program that can spin is flagged, and few others are", () => {
  const programs = sample(Number(process.env.SPEXC_PROGRAMS ?? 400));
  const seedsOf = (isWanted) => programs.filter(isWanted).map(({ seed }) => seed);
  expect(seedsOf(({ spins }) => spins).length).toBeGreaterThan(programs.length / 5);
  expect(seedsOf(({ spins }) => !spins).length).toBeGreaterThan(programs.length / 5);
  expect(seedsOf(({ spins, isFlagged }) => spins && !isFlagged)).toEqual([]);
  expect(seedsOf(({ spins, checked }) => spins && emitChatbotLean(checked).busyLoops.length === 0)).toEqual(
    [],
  );
  expect(seedsOf(({ spins, isFlagged }) => !spins && isFlagged).length).toBeLessThan(programs.length / 20);
});

test(
  "Lean proves just those random programs in which the compiler sees no spin",
  WITH_LEAN,
  async (context) => {
    needsLean(context);
    const chatbots = sample(40).map(({ checked }) => checked);
    const verdicts = await InstalledLean.use((lean) => proveChatbots(lean, chatbots, () => {}));
    const areProved = verdicts.map(({ endsOrWaits }) => endsOrWaits);
    expect(areProved).toEqual(chatbots.map((checked) => emitChatbotLean(checked).busyLoops.length === 0));
    expect(new Set(areProved)).toEqual(new Set([true, false]));
  },
);

test("no hints make Lean accept a loop whose wait or tries are taken out", WITH_LEAN, async (context) => {
  needsLean(context);
  const steps = [{ label: "top" }, { next: "top", tries: 2 }, "user", { next: "top" }];
  const { body } = emitChatbotLean(checkChatbot(main(steps)).chatbots[0]);
  const bodies = [
    body,
    body.replace(".user", ".step"),
    body.replace(".user", ".take"),
    body.replace(".tries 0", ".choice"),
  ];
  const [, ...said] = await InstalledLean.use((lean) =>
    lean.check([
      CHAT_PRELUDE,
      ...bodies.map((each, index) => each.replaceAll("Bot.agents", `Bot.b${index}`)),
    ]),
  );
  expect(said.map((messages) => messages.some(isError))).toEqual([false, true, true, true]);
});

test(
  "spexc verify proves a chatbot, and places the loop of one that may spin",
  WITH_LEAN,
  async (context) => {
    needsLean(context);
    const asking = (wait) => `main:
  type: flow agent
  args: [port]
  steps:
    - label: ask
    - bot: Where to?
    - ${wait}
    - if: port == None
      then:
        - next: ask # spexc-ignore: loop-may-spin
`;
    const folder = project(context, { "good.yml": asking("user"), "bad.yml": asking("bot: Well?") });
    const { code, stdout } = await folder.spexc(["verify", "."]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/error\[proof-failed\]: A turn can repeat.*\n *--> bad.yml:10:11/);
    expect(stdout).toMatch(
      /bad.yml\n {2}not proved +each turn.*\n {2}nothing to prove .*untrusted.*\ngood.yml\n {2}proved +each turn/,
    );

    await folder.spexc(["build", "good.yml"]);
    const [said] = await InstalledLean.use((lean) => lean.check([folder.read("generated/good.lean")]));
    expect(said).toEqual([]);
  },
);
