import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { buildScript, writeBytecode } from "./launcher.mjs";
import { buildWithNotices as build, bundled } from "./notices.mjs";
import { emptySpreads } from "./object-spread.mjs";
import { builtinsOnDemand, launchersMorph, launchersRequire, lightHeaders, sharedCore } from "./plugins.mjs";
import { BIN, COMMON, CORE } from "./settings.mjs";

// This keeps the runtime out of each bundle's source map. esbuild ignores an empty map, so it has one
// mapping, at a column that no code reaches.
const NO_MAPPINGS = `//# sourceMappingURL=data:application/json;base64,${btoa('{"version":3,"sources":["runtime"],"mappings":"ggggggBAAA"}')}`;

/** The commands take the chat page from here, as text. */
const CHAT_PAGE = "./dist/chat-page";

// ES module builds can be tree-shaken, which the CommonJS ones that Node would pick cannot.
const NODE = {
  ...COMMON,
  platform: "node",
  mainFields: ["module", "main"],
  alias: {
    yaml: "./node_modules/yaml/browser/index.js",
    // Its compiled files emulate private fields with WeakMaps, which is larger and slower.
    openai: "./node_modules/openai/src/client.ts",
    // Its main file also holds the version for browsers.
    debug: "./node_modules/debug/src/node.js",
  },
  define: { __dirname: "import.meta.dirname" },
  splitting: true,
};

// The first four load from the installed package. The others are optional native add-ons of dockerode's SSH client and of pg.
const NOT_BUNDLED = [
  "playwright-core",
  "unpdf",
  "sharp",
  "heic-decode",
  "cpu-features",
  "*.node",
  "pg-native",
];

/** Writes all of dist/ but the studio's page. `sources` is the fingerprint, which the commands and the runtime carry. Gives the bundled packages. */
export async function compile(sources) {
  await buildChatPage();
  await Promise.all([buildCompiler(sources), buildRuntime(sources)]);
  rmSync(CHAT_PAGE, { recursive: true });
  writeDeclarations();
  writeBytecode();
  return [...bundled];
}

function buildChatPage() {
  const folder = "runtime/hosts/server/chat/page/browser";
  return build({
    ...COMMON,
    format: "iife",
    target: "es2023",
    entryPoints: [
      { in: `${folder}/main.tsx`, out: "chat" },
      { in: `${folder}/styles/index.css`, out: "chat" },
      { in: `${folder}/widget/embed.ts`, out: "embed" },
    ],
    outdir: CHAT_PAGE,
    carriesNotices: true,
  });
}

async function buildCompiler(sources) {
  await Promise.all([
    build({
      ...NODE,
      entryPoints: { index: "compiler/index.ts" },
      outdir: "dist/compiler",
      external: ["esbuild"],
      banner: { js: 'import{requireFast as spexcRequire}from"./scripts.js";const require=spexcRequire;' },
      plugins: [launchersRequire, launchersMorph],
    }),
    build({
      ...COMMON,
      platform: "node",
      entryPoints: ["toolchain/cli/scripts.ts"],
      outdir: "dist/compiler",
    }),
    // The heavy commands stay out of the script that `spexc check` has to read.
    build({
      ...NODE,
      entryPoints: entriesIn("toolchain/cli/commands"),
      outdir: "dist/compiler/commands",
      alias: { ...NODE.alias, "chat-page": CHAT_PAGE },
      external: ["esbuild", ...NOT_BUNDLED],
      define: { ...NODE.define, SPEXC_BUILD: JSON.stringify(sources) },
      banner: { js: "const require=spexcRequire;" },
      plugins: [sharedCore, launchersRequire, launchersMorph, lightHeaders],
    }),
    // Node starts a CommonJS file sooner than a module.
    build({
      ...COMMON,
      platform: "node",
      format: "cjs",
      entryPoints: ["toolchain/cli/launcher.ts"],
      outfile: BIN,
      define: { "import.meta.url": "launcherUrl" },
      banner: { js: 'const launcherUrl=require("node:url").pathToFileURL(__filename).href;' },
    }),
    build({
      ...COMMON,
      platform: "node",
      format: "cjs",
      entryPoints: {
        documents: "compiler/6-emit/bundle/documents.ts",
        cron: "runtime/hosts/server/triggers/cron.ts",
      },
      outdir: "dist/compiler",
      outExtension: { ".js": ".cjs" },
      external: ["unpdf"],
    }),
    buildScript("dist/compiler/ts-morph.cjs", { entryPoints: ["ts-morph"] }),
    buildScript("dist/compiler/cli.cjs", {
      entryPoints: ["toolchain/cli/spexc.ts"],
      mainFields: NODE.mainFields,
      alias: NODE.alias,
      external: ["esbuild", "ts-morph"],
      define: { "import.meta.url": "launcherUrl", SPEXC_BUILD: JSON.stringify(sources) },
      plugins: [launchersRequire],
    }),
  ]);
}

async function buildRuntime(sources) {
  await Promise.all([
    build({
      ...COMMON,
      platform: "neutral",
      entryPoints: ["runtime/core/index.ts"],
      outfile: CORE,
      // This keeps the `@__PURE__` comments, by which a bundle drops what it does not use.
      minify: false,
      minifySyntax: true,
      minifyIdentifiers: true,
      carriesNotices: true,
      plugins: [emptySpreads],
      footer: { js: NO_MAPPINGS },
    }),
    build({
      ...NODE,
      entryPoints: {
        cli: "runtime/hosts/cli/index.ts",
        chat: "runtime/hosts/chat/cli.ts",
        library: "runtime/hosts/library/index.ts",
        messages: "runtime/model/protocols/messages/index.ts",
        "provider-batches": "runtime/hosts/run/provider-batches/index.ts",
        stores: "runtime/storage/open.ts",
        tools: "runtime/tools/index.ts",
        // Each family of tools is an entry of its own, so that a bundle can take just some.
        ...entriesIn("runtime/tools/families", "tools/"),
        "tools/media/fit": "runtime/media/fit.ts",
        "tools/media/heic-thread": "runtime/media/heic-thread.ts",
        "tools/sandboxes": "runtime/sandbox/index.ts",
        "tools/knowledge": "runtime/tools/knowledge/index.ts",
        "tools/knowledge/embeddings": "runtime/tools/knowledge/embeddings.ts",
        "tools/knowledge/pages": "runtime/tools/knowledge/pages.ts",
        "tools/custom/python": "runtime/tools/custom/python/index.ts",
        "tools/custom/servers": "runtime/tools/custom/servers/index.ts",
        "tools/custom/modules-thread": "runtime/tools/custom/functions/modules-thread.ts",
        "tools/custom/functions": "runtime/tools/custom/functions/index.ts",
      },
      outdir: "dist/runtime",
      define: { ...NODE.define, "globalThis.SPEXC_BUILD": JSON.stringify(sources) },
      carriesNotices: true,
      external: NOT_BUNDLED,
      plugins: [sharedCore, builtinsOnDemand, lightHeaders, emptySpreads],
      footer: { js: NO_MAPPINGS },
    }),
    // A Temporal worker bundles these with its own SDK, for the sandbox that workflows run in.
    build({
      ...COMMON,
      platform: "neutral",
      entryPoints: ["runtime/hosts/temporal/workflows/index.ts"],
      outfile: "dist/runtime/temporal-workflows.js",
      external: ["@temporalio/workflow"],
      minify: false,
    }),
  ]);
  cpSync("runtime/sandbox/Dockerfile", "dist/runtime/sandbox/Dockerfile");
}

function writeDeclarations() {
  const declarations = [
    "--noEmit",
    "false",
    "--noCheck",
    "--declaration",
    "--emitDeclarationOnly",
    "--outDir",
    "dist/types",
  ];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...declarations], { stdio: "inherit" });
}

/** An entry for each file of a folder. */
function entriesIn(folder, prefix = "") {
  return Object.fromEntries(
    readdirSync(folder)
      .filter((file) => file.endsWith(".ts"))
      .map((file) => [prefix + file.slice(0, -3), `${folder}/${file}`]),
  );
}
