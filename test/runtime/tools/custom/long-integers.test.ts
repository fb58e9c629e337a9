import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../../../runtime/core/index.js";
import { lastText } from "../../../support/model-server.js";
import { needs } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { task } from "../../../support/runs.js";
import { chatbot, inOrder, llm } from "../../hosts/chat/support.js";
import { callTool, returning, withRawServer } from "./support.js";

const ID = "1834567890123456789";
const NEXT = "1834567890123456790";

const SCRIPT = {
  tools: `[
    {"name": "newest", "outputSchema": {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}},
    {"name": "remove", "inputSchema": {"type": "object", "$defs": {"id": {"type": "integer", "minimum": 0}}, "properties": {
      "id": {"$ref": "#/$defs/id"},
      "rows": {"type": "array", "items": {"properties": {"id": {"anyOf": [{"type": "number"}, {"type": "null"}]}}}},
      "ids": {"type": "array", "items": {"type": "integer"}, "uniqueItems": true},
      "owner": {"type": "integer", "enum": [${ID}]},
      "label": {"type": "string"}}}}]`.replaceAll("\n", ""),
  results: { newest: `{"structuredContent": {"id": ${ID}}}` },
};

test("JSON is read as `JSON.parse` reads it, but for the digits of long integers", () => {
  const text = fc.string({ unit: fc.constantFrom('"', "\\", "\n", "NaN", ID, " ") });
  const long = fc.bigInt({ min: 2n ** 53n, max: 10n ** 30n });
  fc.assert(
    fc.property(text, long, fc.double({ noNaN: true, min: -1e15, max: 1e15 }), (key, integer, number) => {
      const [quoted, written] = [JSON.stringify(key), JSON.stringify(number)];
      expect(
        parseJson(`[${quoted}, ${integer},{${quoted}:-${integer}}, ${written}, 9007199254740991]`),
      ).toEqual([key, `${integer}`, { [key]: `-${integer}` }, JSON.parse(written), 9007199254740991]);
    }),
    { seed: 1 },
  );
});

test.for(["stdio", "json", "events"])(
  "over %s, an id goes whole from tool to tool, and to a model and back",
  async (transport, context) => {
    const steps = [
      callTool("newest", {}, { save_as: "row" }),
      callTool("remove", { id: "{{row.id}}" }, { save_as: "direct" }),
      task("{{direct}}"),
    ];
    const folder = await withRawServer(context, transport, SCRIPT, steps, {
      config: { enabled_tools: ["newest", "remove"] },
    });
    await folder.spexc(["lock", "."]);
    const given = [
      `{"rows":[{"id":${NEXT}}],"owner":${ID},"label":${ID}}`,
      `{"id":-${ID}}`,
      `{"id":${ID}.0}`,
    ];
    const calls = [{ name: "newest" }, ...given.map((each) => ({ name: "remove", arguments: each }))];
    const { requests } = await folder.run((_, index) => (calls[index] ? { call: calls[index] } : "done"));
    expect(requests.map((request) => lastText(request).replaceAll("\\", ""))).toEqual([
      expect.stringContaining(`got {"id":${ID}}`),
      `{"id": "${ID}"}`,
      expect.stringContaining(`got {"rows":[{"id":${NEXT}}],"owner":${ID},"label":"${ID}"}`),
      expect.stringMatching(/^error: .*less than 0/),
      expect.stringMatching(/^error: .*id: may have been rounded/),
    ]);
    expect(JSON.stringify(requests[0].tools)).toContain(`One of: ${ID}`);
  },
);

test("a server's long id is compared, listed and passed as a string with no false alarm", async (context) => {
  const steps = [
    callTool("newest", {}, { save_as: "row" }),
    callTool("remove", { id: ID, ids: ["{{row.id}}", NEXT] }, { save_as: "removed" }),
    { if: { condition: `row.id == ${NEXT}`, then: [{ fail: "It was rounded" }] } },
    { switch: { variable: "row.id", cases: { [NEXT]: [{ fail: "It was rounded" }] } } },
    { return: { id: "{{row.id}}", removed: "{{removed}}" } },
  ];
  const folder = await withRawServer(context, "stdio", SCRIPT, steps, {
    returns: { id: "string", removed: "any" },
  });
  await folder.spexc(["lock", "."]);
  expect(await folder.spexc(["check", "--strict"])).toMatchObject({ code: 0 });
  expect((await folder.run()).result).toEqual({
    id: ID,
    removed: expect.stringContaining(`{"id":${ID},"ids":[${ID},${NEXT}]}`),
  });
});

test("an id that is declared `string` reaches a server that asks for an integer", async (context) => {
  const steps = [callTool("remove", { id: "{{id}}" })];
  const folder = await withRawServer(context, "stdio", SCRIPT, steps, { inputs: { id: "string" } });
  await folder.spexc(["lock", "."]);
  for (const id of [ID, "7"])
    expect((await folder.run(undefined, { args: ["--param", `id=${id}`] })).result).toContain(`{"id":${id}}`);
});

test("a function is given the digits as a `string`, is not run on a `number`, and may return a `bigint`", async (context) => {
  const tools = `
export const following = (id: string) => ({ id: BigInt(id) + 1n });
export const rounding = (ids: number[]) => ids[0];
export const halve = (mass: number) => mass / 2;`;
  const steps = [
    callTool("following", { id: "{{id}}" }, { save_as: "row" }),
    task("Round", { save_as: "told" }),
    callTool("halve", { mass: 6.5e24 }, { save_as: "half" }),
    ...returning(["{{row.id}}", "{{told}}", "{{half}}"]),
  ];
  const folder = project(context, {
    "tools.ts": tools,
    "workflow.yaml": workflow(steps, {
      tools: ["tools.ts"],
      inputs: { id: "any" },
      config: { enabled_tools: ["rounding"] },
    }),
  });
  const call = { name: "rounding", arguments: `{"ids": [${ID}]}` };
  const answer = (body, index) => (index === 0 ? { call } : lastText(body));
  expect((await folder.run(answer, { args: ["--param", `id=${ID}`] })).result).toEqual([
    NEXT,
    expect.stringContaining(`ids.0: the function takes a \`number\`, which would round ${ID}`),
    "3.25e+24",
  ]);
});

test("a Python function is given an `int`, and its result keeps its digits", async (context) => {
  needs(context, "python3");
  const tools = `
from typing import Optional, Sequence, TypedDict
class Row(TypedDict):
    id: int
def following(id: Optional[int], others: Sequence[int], label: str, row: Row, parent=0):
    print(id + 1, others[0] + 1, row["id"] + 1, parent + 1, repr(label))
    return [{"arg": "found", "value": id + 1}]
`;
  const bot = await chatbot(
    context,
    { clerk: llm("Help.", { args: ["found"], uses: ["following"] }) },
    { "tools.py": tools },
  );
  const call = {
    name: "following",
    arguments: `{"id": ${ID}, "others": [${ID}], "label": ${ID}, "row": {"id": ${ID}}, "parent": ${ID}}`,
  };
  const { requests } = await bot.talk(["hi"], inOrder({ call }, "Done."));
  expect(lastText(requests[1])).toBe(`${NEXT} ${NEXT} ${NEXT} ${NEXT} '${ID}'\nfound = "${NEXT}"`);
});

test.for(["integer", "number"])(
  "an input of the type %s refuses one, however it is given",
  async (type, context) => {
    const folder = project(context, {
      "workflow.yaml": workflow(returning("{{id}}"), { inputs: { id: type } }),
      "inputs.json": `{"id": ${ID}}`,
    });
    for (const args of [
      ["--param", `id=${ID}`],
      ["--params", "inputs.json"],
    ]) {
      const { code, stderr } = await folder.run(undefined, { args });
      expect([code === 0, stderr]).toEqual([
        false,
        expect.stringMatching(new RegExp(`${ID}.*too long for a number`)),
      ]);
    }
  },
);

test("long integers are ordered exactly, and arithmetic on one fails", async (context) => {
  const steps = [
    ...returning("[{{a}} < {{b}}, {{a}} == {{b}}, {{b}} > 5, max([{{a}}, {{c}}]) == {{a}}]").slice(0, 1),
    { if: { condition: "adds", then: [{ increment: "a" }] } },
    { return: "out" },
  ];
  const parameters = { a: ID, b: NEXT, c: "934567890123456789", adds: false };
  const folder = project(context, { "workflow.yaml": workflow(steps, { parameters }) });
  expect((await folder.run()).result).toEqual([true, false, true, true]);
  expect((await folder.run(undefined, { args: ["--param", "adds=true"] })).stderr).toContain(
    "too long for a number",
  );
});
