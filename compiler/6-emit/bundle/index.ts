import { createRequire } from "node:module";
import { posix } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";
import type { Analysis } from "../../4-analyze/index.js";
import { mayLoopWithoutToolbox } from "../../4-analyze/analyses/needs.js";
import { withUnsafeStarts } from "../../4-analyze/unhinted-tools.js";
import { generatedNotice } from "../notice.js";
import type { EmittedModule } from "../typescript/module.js";
import { FUNCTIONS_MODULE, launchWithCustomTools } from "./custom-tools.js";
import { NODE_BUNDLE } from "./esbuild-options.js";
import { featuresOf, flagsFor, type ProgramFeatures } from "./features.js";
import { builtInNeeds, toolboxCode } from "./toolbox.js";

const NAMESPACE = "emitted";
const LAUNCHER = "/.launcher.js";

/** An importable bundle exports its program, and leaves the runtime to the process that loads it. */
export type BundleForm = "standalone" | "importable";

/** What joins a program to its tools and its host. */
export interface Launcher {
  /** The module whose `main` runs it. */
  readonly host: string;
  /** What an importable bundle calls it. */
  readonly programName: "workflow" | "chatbot";
  readonly statements: readonly string[];
  /** The properties of `main`'s second argument. */
  readonly parts: readonly (string | undefined)[];
  /** Goes before the statement that runs the program. */
  readonly guard: string;
  readonly features: ProgramFeatures;
}

/** One file that runs the program with `node`. The runtime in it is prebuilt, so its bytes depend on spexc's version alone. */
export async function bundle(
  launcher: Launcher,
  modules: readonly EmittedModule[],
  functions: string,
  form: BundleForm,
): Promise<string> {
  const files = new Map(
    modules.map((module) => [
      `/${module.path}`,
      module.hasSteps ? withSourceMap(module) : unmapped(module.text),
    ]),
  );
  files.set(FUNCTIONS_MODULE, unmapped(functions));
  const { outputFiles } = await build({
    entryPoints: [LAUNCHER],
    plugins: [emittedFiles(files.set(LAUNCHER, launcherCode(launcher, modules, form)), form)],
    outfile: "bundle.mjs",
    ...NODE_BUNDLE,
    define: flagsFor(launcher.features, modules),
    // Moved to the end, the licences would be listed under paths that depend on where spexc is installed.
    legalComments: "inline",
    sourcemap: "inline",
    sourcesContent: false,
    tsconfigRaw: {},
    banner: { js: `#!/usr/bin/env node\n// ${generatedNotice(modules[0]?.source ?? "")}` },
  });
  return outputFiles.map(({ text }) => text).join("");
}

export function workflowLauncher(analysis: Analysis): Launcher {
  const needs = builtInNeeds(analysis);
  const builtIn = toolboxCode(needs);
  const { imports, toolbox, guard } = launchWithCustomTools(
    withUnsafeStarts(analysis),
    builtIn && "openToolbox",
  );
  return {
    host: "spexc/runtime/cli",
    programName: "workflow",
    statements: [builtIn ?? "", ...imports],
    parts: [
      toolbox && `openToolbox: ${toolbox}`,
      toolbox && needs.usesSandbox ? "config: workflow.definition.config" : undefined,
    ],
    guard,
    features: featuresOf([analysis], Boolean(toolbox) || mayLoopWithoutToolbox(analysis)),
  };
}

function launcherCode(
  { host, programName, statements, parts, guard }: Launcher,
  [entry]: readonly EmittedModule[],
  form: BundleForm,
): string {
  const bundle = `{ ${["bundleUrl: import.meta.url", ...parts].filter(Boolean).join(", ")} }`;
  // The runtime is imported first, so that none of its code follows a mapping and is taken for a step's.
  return [
    form === "standalone" ? `import { main } from "${host}";` : "",
    ...statements,
    `import { ${entry?.exportName} as ${programName} } from ${JSON.stringify(`./${entry?.path}`)};`,
    form === "standalone"
      ? `${guard}await main(${programName}, ${bundle});`
      : `${guard}{} export { ${programName} }; export const bundle = ${bundle};`,
  ].join("\n");
}

/** In a bundle a source is named by its path in the project, which is what a failure has to name. */
function withSourceMap({ text, sourceMap, source }: EmittedModule): string {
  return mapped(text, { ...JSON.parse(sourceMap), sources: [`yaml:${encodeURIComponent(source)}`] });
}

/** esbuild ignores an empty map, so this has one mapping, at a column that no code reaches. */
function unmapped(text: string): string {
  return mapped(text, { version: 3, sources: ["tools:"], mappings: "ggggggBAAA" });
}

function mapped(text: string, sourceMap: object): string {
  const map = JSON.stringify(sourceMap);
  return `${text}\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}`;
}

function emittedFiles(files: ReadonlyMap<string, string>, form: BundleForm): Plugin {
  const require = createRequire(import.meta.url);
  return {
    name: "spexc",
    setup(esbuild) {
      esbuild.onResolve({ filter: /^spexc\// }, ({ path }) =>
        form === "standalone"
          ? { path: require.resolve(path) }
          : { path: pathToFileURL(require.resolve(path)).href, external: true },
      );
      esbuild.onResolve({ filter: /^\/\.launcher\.js$/ }, ({ path }) => ({ path, namespace: NAMESPACE }));
      esbuild.onResolve({ filter: /^\./, namespace: NAMESPACE }, ({ path, importer }) => ({
        path: posix.join(posix.dirname(importer), path.replace(/\.js$/, ".ts")),
        namespace: NAMESPACE,
      }));
      esbuild.onLoad({ filter: /^/, namespace: NAMESPACE }, ({ path }) => ({
        contents: files.get(path),
        loader: path === FUNCTIONS_MODULE ? "js" : "ts",
      }));
    },
  };
}
