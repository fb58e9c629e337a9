import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { execute, needs, ROOT } from "../../../support/processes.js";
import { project } from "../../../support/project.js";

test("a worker that is not root removes a workspace with read-only folders", async (context) => {
  const isRoot = process.getuid?.() === 0;
  needs(context, isRoot ? "setpriv" : "chmod");
  const folder = project(context, { "run/a/b/file": "", "run/c/file": "" });
  await execute("chmod", ["500", "run/a/b", "run/a", "run/c"], { cwd: folder.dir });
  const entry = join(ROOT, "runtime/hosts/temporal/worker/scratch.ts");
  buildSync({ entryPoints: [entry], format: "cjs", outfile: folder.path("scratch.cjs") });
  const [command, ...args] = [
    ...(isRoot ? ["setpriv", "--bounding-set=-dac_override"] : []),
    process.execPath,
    "--eval",
    'require("./scratch.cjs").removeScratch("run")',
  ];
  const { stderr } = await execute(command, args, { cwd: folder.dir });
  expect(existsSync(folder.path("run")), stderr).toBe(false);
});
