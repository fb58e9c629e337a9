import { posix } from "node:path";
import { compileFunction } from "node:vm";
import { transformSync } from "esbuild";
import { check, emit, formatDiagnostics } from "../../compiler/index.js";
import * as runtime from "../../runtime/core/index.js";

const ROOT = "/project";

/** Checks files that exist only in memory. `found` has the diagnostics as `--format json` gives them. */
export function checkFiles(files: Record<string, string> | string, entry = "workflow.yaml") {
  const texts = new Map(
    Object.entries(typeof files === "string" ? { [entry]: files } : files).map(([path, text]) => [
      posix.join(ROOT, path),
      text,
    ]),
  );
  const reader = {
    read: (path) => texts.get(path),
    list: (folder) => [...texts.keys()].filter((path) => posix.dirname(path) === folder).toSorted(),
  };
  const checked = check([{ path: posix.join(ROOT, entry), root: ROOT }], reader, { insist: true });
  const found = JSON.parse(formatDiagnostics(checked.diagnostics, "json", { base: ROOT })).diagnostics;
  return { ...checked, found, report: formatDiagnostics(checked.diagnostics, "pretty", { base: ROOT }) };
}

/** The emitted modules, by their paths. */
export async function emitModules({ programs, found, report }: ReturnType<typeof checkFiles>) {
  if (found.some(({ severity }) => severity === "error")) throw new Error(report);
  const { files } = await emit(programs, { bundles: false });
  return Object.fromEntries(
    files.filter(({ kind }) => kind === "typescript").map(({ path, text }) => [path, text]),
  );
}

/**
 * Runs emitted modules in this process, on a host with no journal: quick enough for thousands of programs.
 * `answer` is given the texts of a conversation, and gives the reply or `undefined` for a failure.
 */
export async function runModules(modules: Record<string, string>, answer, { inputs = {}, env = {} } = {}) {
  const loaded = new Map();
  const load = (path) => {
    if (!loaded.has(path)) {
      const module = { exports: {} };
      loaded.set(path, module);
      const require = (name) =>
        name === "spexc/runtime"
          ? runtime
          : load(posix.join(posix.dirname(path), name.replace(/\.js$/, ".ts")));
      compileFunction(transformSync(modules[path], { loader: "ts", format: "cjs" }).code, [
        "module",
        "require",
      ])(module, require);
    }
    return loaded.get(path).exports;
  };

  const requests = [];
  const warnings = [];
  const host = {
    async perform({ kind, step, request }) {
      if (kind !== "model") return kind === "toolbox" ? [] : (request?.message ?? null);
      const texts = request.messages.slice(1).map(({ content }) => content);
      requests.push({ id: step.id, texts, system: request.messages[0].content, model: request.model });
      const content = await answer(texts, step);
      if (content === undefined) throw new Error("the model failed");
      return { message: { role: "assistant", content } };
    },
    recordedFailure: () => undefined,
    env: (name) => env[name],
    contextWindow: () => Infinity,
    report: (event) => event.kind === "warning" && warnings.push(event.message),
    overrides: {},
  };
  const [entry] = Object.values<runtime.Workflow>(load(Object.keys(modules)[0]));
  try {
    return { result: await entry.checked(runtime.Run.on(host as never), inputs), requests, warnings };
  } catch (error) {
    return { error: error.message, requests, warnings };
  }
}

/** Checks, emits and runs. */
export async function runFiles(files, answer: (texts: string[], step) => unknown = () => "ok", options = {}) {
  return await runModules(await emitModules(checkFiles(files)), answer, options);
}
