import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./processes.js";

/** Type-checks the TypeScript in a project's folder as an application that has spexc installed would. Gives the errors. */
export async function typeErrorsIn({ dir, write, node }) {
  mkdirSync(join(dir, "node_modules"), { recursive: true });
  if (!existsSync(join(dir, "node_modules/spexc"))) symlinkSync(ROOT, join(dir, "node_modules/spexc"));
  write("package.json", '{ "type": "module" }');
  write(
    "tsconfig.json",
    JSON.stringify({
      // The checks that `tsc --init` turns on.
      compilerOptions: {
        strict: true,
        exactOptionalPropertyTypes: true,
        noUncheckedIndexedAccess: true,
        verbatimModuleSyntax: true,
        declaration: true,
        noEmit: true,
        module: "nodenext",
        types: [],
        skipLibCheck: true,
      },
    }),
  );
  const { code, stdout, stderr } = await node([join(ROOT, "node_modules/typescript/bin/tsc")]);
  return code === 0 ? "" : stdout + stderr || `tsc exited with ${code}`;
}
