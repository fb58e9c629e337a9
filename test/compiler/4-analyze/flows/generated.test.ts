import { expect, test } from "vitest";
import { assistantMessage, Run, textOf } from "../../../../runtime/core/index.js";
import { loadWorkflow } from "../../../support/load.js";
import { emitModules } from "../../../support/memory.js";
import { answerTo } from "../../../support/programs.js";
import { withMail } from "./support.js";

const FIRST_SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 50);
const PLANTED = "planted";

/** The steps that get the planted word from a model which repeats it in each free text, and in its failures. */
async function stepsReached(checked) {
  const reached = new Set<string>();
  const host = {
    async perform({ kind, request }) {
      if (kind !== "model") return request?.message ?? null;
      const texts = request.messages.slice(1).map(textOf);
      const hasRead = texts.some((text) => text.includes(PLANTED));
      const number = /^\w+ (#\d+ )/.exec(texts.at(-1))?.[1];
      if (hasRead && number) reached.add(number);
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
  const entry = loadWorkflow(await emitModules(checked));
  await entry.checked(Run.on(host as never), { mail: PLANTED }).catch(() => {});
  return reached;
}

test("each step that untrusted text reaches in a run is reported, and many others are not", async () => {
  let [reachedInAll, spared] = [0, 0];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + COUNT; seed += 1) {
    const { diagnostics, programs } = withMail(seed, ["slack_add_reaction"]);
    if (diagnostics.some(({ severity }) => severity === "error")) continue;
    const reported = diagnostics
      .filter(({ code }) => code === "flow-unguarded")
      .map(({ span }) => /instruction: \W?\w+ (#\d+ )?/.exec(span.file.text.slice(span.start))[1]);
    const reached = await stepsReached(withMail(seed, []));
    expect(reported, `seed ${seed}`).toEqual(expect.arrayContaining([...reached]));
    reachedInAll += reached.size;
    spared +=
      programs[0].analysis.configuredSteps.filter(({ step }) => step.kind === "model").length -
      reported.length;
  }
  expect(reachedInAll).toBeGreaterThan(COUNT / 4);
  expect(spared).toBeGreaterThan(COUNT);
});
