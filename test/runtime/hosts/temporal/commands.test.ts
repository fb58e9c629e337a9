// The commands of a large fan-out, which run on any worker.

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../../../support/processes.js";
import { workflow } from "../../../support/project.js";
import { tool } from "../../../support/runs.js";
import { filesIn } from "../../../support/scratch.js";
import { until } from "../../../support/waiting.js";
import { activitiesOf, fanOut, part, range, sharedTemporal, site } from "./support.js";

const temporalFor = sharedTemporal();
const SIZE = 16;
const config = { enabled_tools: ["shell_run"] };
const shell = (text, name = "ran") => tool("shell_run", { text }, { save_as: name });

/**
 * Runs `before`, then each of `each` in every module call, then `after`. It gives the outputs of the last two.
 * With `own`, the source of a tool `append`, that tool is called on each side of the fan-out.
 */
async function fanOfCommands(context, name, { before = "true", each, after, own = "" }) {
  needs(context, "bwrap");
  const temporal = await temporalFor(context);
  const around = own ? [tool("append", {})] : [];
  const steps = [
    around[0] ?? shell(before),
    fanOut(SIZE, SIZE),
    ...around,
    shell(after),
    { return: ["{{all}}", "{{ran.output}}"] },
  ];
  const tools = own ? { tools: ["own.ts"], config: { enabled_tools: ["shell_run", "append"] } } : { config };
  const here = site(context, temporal, {
    "fan.yaml": workflow(steps, { name, ...tools }),
    "own.ts": own,
    "part.yaml": part([...each.map((text) => shell(text)), { return: "{{ran.output}}" }], config),
    "gate/.keep": "",
  });
  const worker = async (folder, flags = ["--mount", "gate"]) => {
    here.write(`${folder}/.keep`, "");
    const started = await here.worker(["fan.yaml", ...flags], { TMPDIR: here.path(folder) });
    const isHeld = () =>
      readdirSync(here.path(folder), { recursive: true }).some((path) =>
        /commands-.*held/.test(String(path)),
      );
    return { ...started, isHeld };
  };
  return { temporal, here, worker };
}

const HOLD = "touch held{{n}}; until [ -e gate/open ]; do sleep 0.2; done";

test("commands spread over the workers, see the workspace as it is, and outlive a worker", async (context) => {
  const { temporal, here, worker } = await fanOfCommands(context, "spread", {
    before:
      "mkdir -m 750 in; echo seed > in/a; chmod 640 in/a; touch -d @1000000 in/a; ln -s in/a link; seq 0 15 | xargs touch",
    each: [
      `${HOLD}; mkdir claim && touch claim/{{n}}; mkdir -p out /tmp/.cache/x; echo {{n}} $(cat link) > out/{{n}}; rm {{n}} held{{n}}`,
      "cat out/{{n}}; stat -c '%a %Y' in/a; stat -c %a in; touch -d @{{n}} out/{{n}}",
    ],
    after: "ls; ls claim | wc -l; cat out/* | wc -l; stat -c %Y out/7",
  });
  // With few slots, neither worker can take them all.
  const workers = await Promise.all(
    ["a", "b"].map((name) => worker(name, ["--mount", "gate", "--concurrency", "4"])),
  );
  const run = here.start(["fan.yaml"]);
  await until(() => workers.every(({ isHeld }) => isHeld()));
  workers.find(({ isOwner }) => !isOwner()).child.kill("SIGKILL");
  here.write("gate/open", "");

  const { result, stderr } = await run;
  expect(result, stderr).toEqual([
    range(SIZE, (n) => `${n} seed\n640 1000000\n750\n`),
    "claim\ngate\nin\nlink\nout\noutputs\n1\n16\n7\n",
  ]);
  expect(stderr).not.toContain("on one worker");
  const activities = await activitiesOf(temporal, `${await run.id()}/2.1.1`);
  expect(new Set(activities.filter((name) => name !== "deliverReply"))).toEqual(new Set(["runCommand"]));
});

test("an owner that is told to stop makes its commands itself, so none has an unknown outcome", async (context) => {
  const { here, worker } = await fanOfCommands(context, "leaving", {
    each: [`${HOLD}; echo {{n}} >> own{{n}}`],
    after: "cat own* | wc -l",
  });
  const owner = await worker("a", ["--mount", "gate", "--concurrency", "2"]);
  const run = here.start(["fan.yaml"]);
  await until(owner.isHeld);
  owner.child.kill("SIGTERM");
  await until(() => owner.output.stderr.includes("Stopping"));
  here.write("gate/open", "");
  await until(() => owner.child.exitCode === 0);
  expect(readdirSync(here.path("a")).filter((name) => name.startsWith("spexc-"))).toEqual([]);
  await worker("b");
  const { code, result, stderr } = await run;
  expect({ code, lines: result?.[1] }, stderr).toEqual({ code: 0, lines: "16\n" });
});

test.for([
  {
    reason: "two calls at once changed count",
    before: "echo 0 > count",
    each: [`${HOLD}; flock count sh -c 'echo $(($(cat count) + 1)) > count'`],
    after: "cat count",
    isHeld: true,
  },
  { reason: "they keep files in /tmp", before: "echo x > /tmp/given", each: ["cp /tmp/given own{{n}}"] },
  { reason: "they keep files in /tmp", each: ["echo x > /tmp/{{n}}", "cp /tmp/{{n}} own{{n}}"] },
  {
    reason: "a tool of yours may have own0 open",
    own: `import { openSync, writeSync } from "node:fs";
      let file: number | undefined;
      /** Adds a line. */
      export function append(): void { writeSync((file ??= openSync(process.env.SPEXC_WORKSPACE + "/own0", "a")), "x\\n"); }`,
    each: ["[ {{n}} -gt 13 ] || echo x >> own{{n}}"],
  },
  { reason: "is a hard link", each: ["touch a{{n}}; ln a{{n}} own{{n}}", "echo x > a{{n}}"] },
  {
    reason: "they may write to a mount",
    each: ["echo x >> gate/{{n}}"],
    after: "cat gate/* | wc -l",
    flags: ["--mount", "gate:gate:rw"],
  },
  { reason: "they may reach the network", each: ["echo x > own{{n}}"], flags: ["--allow-network"] },
  { reason: "they have no sandbox", each: ["echo x > own{{n}}"], flags: ["--sandbox", "none"] },
])(
  "commands give what they do locally, on one worker, when $reason",
  async ({ reason, flags, isHeld, ...commands }, context) => {
    const name = `case${context.task.id.replaceAll(/\W/g, "")}`;
    const { here, worker } = await fanOfCommands(context, name, { after: "cat own* | wc -l", ...commands });
    const owner = await worker("a", flags);
    const run = here.start(["fan.yaml"]);
    if (isHeld) await until(owner.isHeld);
    here.write("gate/open", "");
    const { result, stderr } = await run;
    expect(result?.[1], stderr).toBe("16\n");
    expect(stderr.match(/The commands of step 2 run on one worker.*/g)).toEqual([
      expect.stringContaining(reason),
    ]);
  },
);

test.for([
  { reason: "one holds a secret", each: ["echo ${SHOP_TOKEN} | wc -c"] },
  { reason: "one printed a secret", each: ["cat gate/notes"] },
])("the store gets no secret from a command when $reason", async ({ reason, each }, context) => {
  const key = "made-up-Qx7Lw2Xv9Tf81K";
  const name = `case${context.task.id.replaceAll(/\W/g, "")}`;
  const { here, worker } = await fanOfCommands(context, name, { each, after: "echo done" });
  here.write("gate/notes", key);
  here.write(".env", `SHOP_TOKEN=${key}`);
  await worker("a");
  const { result, stderr } = await here.start(["fan.yaml"]);
  expect([result?.[1], stderr]).toEqual(["done\n", expect.stringContaining(reason)]);
  expect(Object.values(filesIn(here.path(".spexc"))).join()).not.toContain(key);
});
