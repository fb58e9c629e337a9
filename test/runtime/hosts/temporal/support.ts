import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { needs } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { until } from "../../../support/waiting.js";
import { SDK_ENV, startTemporal } from "./servers.mjs";

export const range = (length, each) => Array.from({ length }, (_, index) => each(index));

/** A step that calls part.yaml for each `n` below `size`, and collects the results in `all`. */
export const fanOut = (size, concurrency) => ({
  for_each: {
    variable: "n",
    in: `range(${size})`,
    concurrency,
    collect: "all",
    steps: [{ call: { module: "part.yaml", parameters: { n: "{{n}}" } } }],
  },
});
export const part = (steps, config = {}) => workflow(steps, { inputs: { n: "integer" }, config });

/** One dev server and one store for a file's tests, which start when the first of them asks. */
export function sharedTemporal(settings = {}) {
  const temporalFor = shared(async ({ onTestFinished }) => {
    const temporal = await startTemporal(settings);
    const store = mkdtempSync(join(tmpdir(), "spexc-store-"));
    onTestFinished(() => temporal.stop().then(() => rmSync(store, { recursive: true, force: true })));
    return { ...temporal, store };
  });
  return (context) => {
    needs(context, "temporal");
    needs(context, "the Temporal SDK", existsSync(join(SDK_ENV.NODE_PATH, "@temporalio/worker")));
    return temporalFor(context);
  };
}

/** A resource that a file's tests share. `open` gets a context that lasts until the last of them. */
export function shared(open) {
  const cleanups = [];
  let opening;
  afterAll(async () => {
    for (const cleanup of cleanups) await cleanup();
  });
  return ({ skip }) => (opening ??= open({ skip, onTestFinished: (cleanup) => cleanups.unshift(cleanup) }));
}

/** A user's folder, with the commands that work against this server. */
export function site(context, temporal, files, { env: common = {} } = {}) {
  const folder = project(context, files);
  const spexc = (args, { env = {}, ...options } = {}) => {
    const started = folder.spexc([...args, "--temporal", temporal.address], {
      ...options,
      env: {
        ...SDK_ENV,
        SPEXC_STORE: temporal.store,
        // A call that a test holds back is never given up, however slow the machine is.
        SPEXC_GRACE_SECONDS: "3600",
        // A worker that is killed leaves its scratch folders behind.
        TMPDIR: folder.path("tmp"),
        ...common,
        ...env,
      },
    });
    context.onTestFinished(async () => {
      started.child.kill("SIGKILL");
      await started;
    });
    return started;
  };
  folder.write("tmp/.keep", "");
  return {
    ...folder,
    command: spexc,
    /** `spexc runs`, which finds the store and Temporal through the run's folder. */
    runs: (...args) => folder.spexc(["runs", ...args], { env: { ...SDK_ENV, ...common } }),
    async worker(args, env = {}) {
      const { child, output } = spexc(["worker", ...args], { env });
      await until(() => {
        if (child.exitCode !== null) throw new Error(output.stderr);
        return output.stderr.includes("Serving");
      });
      return { child, output, isOwner: () => output.stderr.includes("started on this worker") };
    },
    start(args, options = {}) {
      const started = spexc(["run", ...args, "--json"], options);
      const ended = started.then((end) => ({ ...end, ...JSON.parse(end.stdout || "{}") }));
      const id = (): Promise<string> =>
        until(() => /Temporal workflow: (\S+)/.exec(started.output.stderr)?.[1]);
      return Object.assign(ended, { child: started.child, output: started.output, id });
    },
  };
}

/** The names of the activities in a workflow's latest execution. */
export async function activitiesOf(temporal, id) {
  const { events } = await temporal.json("workflow", "show", "--workflow-id", id);
  return events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
}

/** Temporal's own command line, for one workflow. */
export function handleOf(temporal, id) {
  const named = ["--workflow-id", id];
  const signal = async (name, input) => {
    const flags = [...named, "--name", name, "--input", JSON.stringify(input)];
    return await temporal.cli("workflow", "signal", ...flags).catch((error) => {
      // Temporal refuses a signal while a workflow continues as new. Its sender has to try again.
      if (error.message.includes("workflow is closing")) return signal(name, input);
      throw error;
    });
  };
  return {
    signal,
    status: async () =>
      (await temporal.json("workflow", "query", ...named, "--type", "status")).queryResult?.[0],
    result: () => temporal.json("workflow", "result", ...named),
    /** With the payloads decoded. */
    history: () => temporal.cli("workflow", "show", ...named, "--detailed"),
  };
}
