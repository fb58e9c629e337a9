import { expect, test } from "vitest";
import { assistantMessage, DEFAULT_START, QUOTATION, Run, textOf } from "../../../../runtime/core/index.js";
import { withMail } from "../../../compiler/4-analyze/flows/support.js";
import { loadWorkflow } from "../../../support/load.js";
import { emitModules } from "../../../support/memory.js";
import { project } from "../../../support/project.js";
import { answerTo } from "../../../support/programs.js";
import { typeErrorsIn } from "../../../support/tsc.js";

const FIRST_SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 15);
const PLANTED = "planted";
const TOOL = "slack_add_reaction";

const unmarked = (message) =>
  textOf(message)
    .replace(QUOTATION.note, "")
    .replace(/<\/?untrusted>/g, "");

/** Each step calls the tool, and then answers. It repeats the planted word in each free text, and in its failures. */
async function callsOf(modules) {
  const calls = [];
  const host = {
    async perform({ kind, step, request }, { approvalAt }) {
      if (kind === "toolbox") return [{ name: TOOL, description: "", parameters: {} }];
      if (kind === "tool") {
        calls.push({ id: step.id, ...request.arguments, isAsked: Boolean(approvalAt?.(DEFAULT_START)) });
        return { value: null };
      }
      if (kind !== "model") return request?.message ?? null;
      const said = request.messages.slice(1).filter((each) => each.role !== "tool" && !each.calls?.length);
      const texts = said.map(unmarked);
      const hasRead = texts.some((text) => text.includes(PLANTED));
      if (request.messages.at(-1).role === "user" && request.tools.length > 0 && !request.toolChoice)
        return {
          message: assistantMessage("", [{ id: "1", name: TOOL, arguments: JSON.stringify({ hasRead }) }]),
        };
      const answer = answerTo(texts);
      if (answer === undefined) throw new Error(hasRead ? PLANTED : "failed");
      const isFree = hasRead && !texts.at(-1).startsWith("record");
      return { message: assistantMessage(isFree ? answer.replace(/red|green|blue/g, PLANTED) : answer) };
    },
    recordedFailure: () => undefined,
    env: () => undefined,
    contextWindow: () => Infinity,
    report() {},
    overrides: {},
  };
  await loadWorkflow(modules)
    .checked(Run.on(host as never), { mail: PLANTED })
    .catch(() => {});
  return calls;
}

test("each call that follows the planted text is asked about, most others are not, and the code is well typed", async (context) => {
  const folder = project(context);
  const all = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + COUNT; seed += 1) {
    const checked = withMail(seed, [TOOL]);
    if (checked.diagnostics.some(({ severity }) => severity === "error")) continue;
    const modules = await emitModules(checked);
    for (const [path, text] of Object.entries(modules)) folder.write(`${seed}/${path}`, text);
    const calls = await callsOf(modules);
    expect(
      calls.filter(({ hasRead, isAsked }) => hasRead && !isAsked),
      `seed ${seed}`,
    ).toEqual([]);
    all.push(...calls);
  }
  const count = (hasRead, isAsked) =>
    all.filter((each) => each.hasRead === hasRead && each.isAsked === isAsked).length;
  expect(count(true, true)).toBeGreaterThan(COUNT / 4);
  expect(count(false, false)).toBeGreaterThan(count(false, true));
  expect(await typeErrorsIn(folder)).toBe("");
});
