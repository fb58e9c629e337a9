import { expect } from "vitest";
import { Runs } from "../../../../runtime/hosts/server/runs/index.js";
import { LocalRunner } from "../../../../runtime/hosts/server/runs/local.js";
import { runRoutes } from "../../../../runtime/hosts/server/runs/routes.js";
import { memoryStore } from "../../../support/memory-store.js";
import { project } from "../../../support/project.js";
import { eventually } from "../../../support/waiting.js";
import { compile } from "./support.js";

/** Servers in this process, one after another on the same store. */
export async function server(context, steps, files = {}) {
  const [store, folder] = [memoryStore(), project(context).path("runs")];
  const versions = [];
  /** With steps, it deploys them as a new version. */
  const open = async (edited = versions.length === 0 && steps, modules = files) => {
    const hash = String(versions.length);
    const served = {
      name: "w",
      bundle: {},
      hash,
      stored: hash,
      source: "w.yaml",
      env: () => ({}),
      placeOf() {},
    };
    if (edited) versions.push({ ...served, workflow: await compile(edited, {}, modules) });
    const workflows = new Map([["w", versions.at(-1)]]);
    const runner = new LocalRunner({
      store,
      folder,
      workflows,
      loadWorkflow: async (stored) => versions[stored] ?? Promise.reject(new Error("it is damaged")),
      settings: {},
      maxRuns: 1,
      maxQueued: 9,
      log() {},
    });
    await runner.recover();
    const runs = Object.assign(new Runs(runner), { local: runner });
    context.onTestFinished(() => runs.local.close());
    const app = runRoutes(runs).onError((error, { json }) =>
      json({ detail: error.message }, error["status"]),
    );
    const post = async (path, body, headers = {}) => {
      const response = await app.request(path, { method: "POST", body: JSON.stringify(body), headers });
      return { code: response.status, ...((await response.json()) as Record<string, never>) } as Record<
        string,
        unknown
      >;
    };
    const ends = (id, result) => eventually(async () => expect(await runs.get(id)).toMatchObject({ result }));
    return { runs, post, ends };
  };
  return { store, folder, open };
}
