import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { lastText } from "../../../support/model-server.js";
import { chooser } from "../../../support/programs.js";
import { conversationOf, workflow } from "../../../support/project.js";
import { echo, fanOut, runner, task } from "../../../support/runs.js";

/** `SPEXC_KILL_TRIALS=200` runs the full set. */
const TRIALS = Number(process.env.SPEXC_KILL_TRIALS ?? 8);
const FIRST_SEED = Number(process.env.SPEXC_KILL_SEED ?? 1);
const WIDTH = 4;
const NO_TOOLS = { enabled_tools: [] };

const STEPS = [
  { set_variable: { name: "round", value: 0 } },
  {
    while: {
      condition: "round < 2",
      steps: [
        { increment: "round" },
        { step: { instruction: "talk {{round}}", ...NO_TOOLS } },
        fanOut(
          ["a", "b", "c", "d", "e"],
          [{ call: { module: "worker.yaml", parameters: { job: "{{item}}{{round}}" } } }],
          { concurrency: WIDTH, collect: "done" },
        ),
        { step: { instruction: "merge {{done}}", save_as: "merged", ...NO_TOOLS } },
      ],
    },
  },
  { return: "merged" },
];
const WORKER = workflow([task("work {{job}}"), task("check {{prev_output}}", NO_TOOLS)], {
  parameters: { job: "" },
  config: { enabled_tools: ["fs_write", "fs_read"] },
});

/** Writes a file, reads it back, and says what it read. */
function answer(body) {
  const texts = conversationOf(body);
  const [, job] = /^work (\w+)/.exec(texts[0]) ?? [];
  if (job && texts.length === 1)
    return { call: { name: "fs_write", arguments: { path: job, content: `by ${job}` } } };
  if (job && texts.length === 3) return { call: { name: "fs_read", arguments: { path: job } } };
  return { say: `${texts.length}${echo(body)}` };
}

const identityOf = (request) => JSON.stringify(conversationOf(request));

test(
  `${TRIALS} runs killed at seeded moments give the uninterrupted result, and repeat only calls in flight`,
  { timeout: 600_000 + TRIALS * 15_000 },
  async (context) => {
    const run = await runner(context, STEPS, { config: { enabled_tools: null } }, { "worker.yaml": WORKER });
    run.model.answer = answer;
    const filesOf = (runDir) =>
      readdirSync(run.path(`${runDir}/workspace`))
        .filter((name) => name !== "outputs")
        .map((name) => [name, run.read(`${runDir}/workspace/${name}`)]);
    const whole = await run.start();
    const calls = whole.requests.map(identityOf).toSorted();
    expect([whole.code, new Set(calls).size, filesOf("run").length], whole.stderr).toEqual([0, 44, 10]);

    let kills = 0;
    for (let seed = FIRST_SEED; seed < FIRST_SEED + TRIALS; seed += 1) {
      const { below } = chooser(seed);
      const runDir = `trial${seed}`;
      const sent = new Set<string>();
      for (let killsLeft = 1 + below(3); ; killsLeft -= 1) {
        const isStarted = existsSync(run.path(`${runDir}/journal.jsonl`));
        const effects = isStarted ? [...run.history(runDir).effects.values()] : [];
        const recorded = effects.flatMap((entry) =>
          entry.kind === "model" ? [identityOf(entry.request)] : [],
        );
        expect(sent.size - recorded.length, `seed ${seed}`).toBeLessThanOrEqual(WIDTH);

        const running = run.start(isStarted ? ["--resume"] : [], { runDir });
        let countdown = killsLeft > 0 ? 1 + below(calls.length - recorded.length || 1) : Infinity;
        const delay = below(12);
        run.model.answer = (body) => {
          if ((countdown -= 1) === 0) setTimeout(() => running.child.kill("SIGKILL"), delay);
          return { ...answer(body), delayMs: (lastText(body).length * seed) % 5 };
        };
        const ended = await running;
        const requests = ended.requests.map(identityOf);
        expect(
          requests.filter((each) => recorded.includes(each)),
          `seed ${seed}`,
        ).toEqual([]);
        for (const each of requests) sent.add(each);
        if (ended.code === null) {
          kills += 1;
          continue;
        }
        expect({ code: ended.code, result: ended.result }, `seed ${seed}: ${ended.stderr}`).toEqual({
          code: 0,
          result: whole.result,
        });
        expect([ended.usage.calls, [...sent].toSorted()], `seed ${seed}`).toEqual([calls.length, calls]);
        expect(filesOf(runDir), `seed ${seed}`).toEqual(filesOf("run"));
        break;
      }
    }
    await context.annotate(`${kills} kills`);
    expect(kills).toBeGreaterThan(TRIALS / 2);
  },
);
