import { dirname, normalize } from "node:path";
import { build, type BuildFailure } from "esbuild";
import type { FunctionFile } from "../../3-ir/custom-tools.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { NODE_BUNDLE } from "./esbuild-options.js";

/** What CommonJS packages expect to find. */
const COMMON_JS = [
  'import{createRequire as __createRequire}from"node:module";',
  'import{fileURLToPath as __pathOf}from"node:url";',
  "const require=__createRequire(import.meta.url),__filename=__pathOf(import.meta.url),",
  '__dirname=__pathOf(new URL(".",import.meta.url));',
].join("");

/**
 * One module whose default export holds the functions by tool name, with all that they import. It is built apart from
 * the program, and minified with no source map, so that it names no path. Nothing if it cannot be built.
 */
export async function bundleFunctions(
  files: readonly FunctionFile[],
  report: Report,
): Promise<string | undefined> {
  const [first] = files;
  if (!first) return "";
  const tools = files.flatMap(({ path, tools: own }) => own.map((tool) => ({ path, ...tool })));
  const entry = [
    ...tools.map(
      ({ path, exportName }, index) =>
        `import { ${JSON.stringify(exportName)} as tool${index} } from ${JSON.stringify(path)};`,
    ),
    `export default { ${tools.map(({ spec }, index) => `[${JSON.stringify(spec.name)}]: tool${index}`).join(", ")} };`,
  ];
  try {
    const { outputFiles } = await build({
      stdin: { contents: entry.join("\n"), resolveDir: dirname(first.path) },
      absWorkingDir: dirname(first.span.file.path),
      ...NODE_BUNDLE,
      keepNames: true,
      banner: { js: COMMON_JS },
    });
    return outputFiles.map(({ text }) => text).join("");
  } catch (error) {
    if (!isBuildFailure(error)) throw error;
    for (const { text, location } of error.errors) {
      const place = location ? ` (${location.file}:${location.line})` : "";
      report(
        "tool-invalid",
        (files.find(({ path }) => location && path.endsWith(normalize(location.file))) ?? first).span,
        `The code in \`tools\` cannot be bundled. ${text}${place}.`,
        {
          help: text.startsWith("Could not resolve") ? "Install the package, or fix the path." : undefined,
        },
      );
    }
    return undefined;
  }
}

function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && "errors" in error;
}
