/** Command lines and applications on a store, as processes. */

import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { project, workflow } from "../../support/project.js";
import { execute, needs, SPEXC } from "../../support/processes.js";
import { tool } from "../../support/runs.js";

export function processTests(place) {
  test("a bundle pauses in one folder, and is answered, resumed and pruned from another", async (context) => {
    const { location, server } = await place(context);
    const steps = [
      tool("fs_write", { path: "note.txt", content: "Hello" }),
      { input: { prompt: "Who?", save_as: "who" } },
      tool("fs_read", { path: "note.txt" }, { save_as: "note" }),
      { return: "{{note.text}} {{who}}" },
    ];
    const a = project(context, {
      "note.yaml": workflow(steps, { config: { enabled_tools: ["fs_write", "fs_read"] } }),
    });
    const b = project(context, { ".env": `PGPASSWORD=${server.password}` });
    const bundle = a.path(await a.build("note.yaml"));
    const store = ["--store", location.replace(`:${server.password}`, "")];
    const env = { SPEXC_BIN: SPEXC };

    const paused = await a.node([bundle, "--store", location, "--run-dir", "note"], { env });
    expect(paused.stderr).toContain(`--resume --run-dir note ${store.join(" ")} --answer`);
    expect((await b.spexc(["runs", "answer", "note", "Ann", ...store])).code).toBe(0);
    expect((await b.node([bundle, "--resume", "--run-dir", "note", ...store], { env })).stdout).toBe(
      "Hello Ann\n",
    );
    expect((await b.spexc(["runs", "prune", "--older-than", "0s", ...store])).stdout).toBe("note: done\n");
  });

  test("an application with functions of its own runs on a read-only disk", async (context) => {
    needs(context, "bwrap");
    const { location } = await place(context);
    const steps = [
      tool("quote", { item: "pencil" }, { save_as: "price" }),
      { input: { prompt: "Who?", save_as: "who" } },
      { return: "{{who}} pays {{price}}" },
    ];
    const app = project(context, {
      "shop.mjs":
        "/** Gives a price.\n * @param {string} item */\nexport function quote(item) { return item.length; }",
      "workflow.yaml": workflow(steps, { tools: ["shop.mjs"], config: { enabled_tools: ["quote"] } }),
      "main.mjs": `import { writeFileSync } from "node:fs";
        import { openStore, resume, start } from "spexc/runtime/library";
        import { workflow } from "./generated/workflow.js";
        import * as shop from "./shop.mjs";
        try { writeFileSync("probe", ""); } catch ({ code }) { console.log(code); }
        const options = { store: await openStore(process.argv[2]), functions: [shop] };
        const { runDir } = await start(workflow, {}, options).outcome;
        console.log((await resume(workflow, { ...options, runDir, answers: [{ text: "Ann" }] }).outcome).result);`,
    });
    await app.build();
    mkdirSync(app.path("node_modules"));
    symlinkSync(join(import.meta.dirname, "../../.."), app.path("node_modules/spexc"));
    const outfile = app.path("app.mjs");
    buildSync({
      entryPoints: [app.path("main.mjs")],
      bundle: true,
      packages: "external",
      format: "esm",
      outfile,
    });
    const readOnly = ["--ro-bind", "/", "/", process.execPath, outfile, location];
    expect(await execute("bwrap", readOnly, { cwd: app.dir })).toEqual({
      code: 0,
      stdout: "EROFS\nAnn pays 6\n",
      stderr: "",
    });
  });
}
