import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { check, emit, formatDiagnostics } from "../../compiler/index.js";
import * as runtime from "../../runtime/core/index.js";
import { expectSameWhenJournaled } from "./crashes.js";
import { loadWorkflow } from "./load.js";

const ROOT = "/project";

/** Checks files that exist only in memory. `found` has the diagnostics as `--format json` gives them. */
export function checkFiles(
  files: Record<string, string> | string,
  entry = "workflow.yaml",
  ...others: string[]
) {
  const texts = new Map(
    Object.entries(typeof files === "string" ? { [entry]: files } : files).map(([path, text]) => [
      posix.join(ROOT, path),
      text,
    ]),
  );
  const reader = {
    read: (path) => texts.get(path),
    readBytes: (path) => Buffer.from(texts.get(path)),
    list: (folder) => [...texts.keys()].filter((path) => posix.dirname(path) === folder).toSorted(),
  };
  const inputs = [entry, ...others].map((path) => ({ path: posix.join(ROOT, path), root: ROOT }));
  const checked = check(inputs, reader, { insist: true });
  const found = JSON.parse(formatDiagnostics(checked.diagnostics, "json", { base: ROOT })).diagnostics;
  return { ...checked, found, report: formatDiagnostics(checked.diagnostics, "pretty", { base: ROOT }) };
}

/** The emitted modules, by their paths. */
export async function emitModules({ programs, found, report }: ReturnType<typeof checkFiles>) {
  if (found.some(({ severity }) => severity === "error")) throw new Error(report);
  const { files } = await emit(programs, { bundles: "none" });
  return Object.fromEntries(
    files.filter(({ kind }) => kind === "typescript").map(({ path, text }) => [path, text]),
  );
}

/**
 * Runs emitted modules in this process, on a host with no journal. The run is then made again with one,
 * and with a crash at each effect.
 * `answer` is given the texts of a conversation, and gives the reply or `undefined` for a failure.
 */
export async function runModules(
  modules: Record<string, string>,
  answer,
  { inputs = {}, env = {}, onLate = () => {}, onEvent = (_event) => {} } = {},
) {
  const requests = [];
  const warnings = [];
  const replies = new Map();
  const host = {
    async perform({ kind, key, step, request }) {
      if (kind !== "model") return kind === "toolbox" ? [] : (request?.message ?? null);
      const texts = request.messages.slice(1).map(runtime.textOf);
      requests.push({
        id: step.id,
        texts,
        system: runtime.textOf(request.messages[0]),
        model: request.model,
      });
      const content = await answer(texts, step);
      replies.set(key, content);
      return replyOf(content);
    },
    recordedFailure: () => undefined,
    env: (name) => env[name],
    contextWindow: () => Infinity,
    report: (event) => (event.kind === "warning" ? warnings.push(event.message) : onEvent(event)),
    overrides: {},
  };
  const entry = loadWorkflow(modules);
  const ending = await Promise.resolve()
    .then(() => entry.checked(runtime.Run.on(host as never), inputs))
    .then(
      (result) => ({ result, error: undefined }),
      (error) => ({ result: undefined, error: error.message }),
    );
  // A reply that had not come when the run failed is late again.
  const late = (signal) => {
    onLate();
    return sleep(ending.error?.startsWith("timed out") ? 60_000 : 100, undefined, { signal });
  };
  const again = async ({ key }, signal) => replyOf(replies.has(key) ? replies.get(key) : await late(signal));
  if (ending.error === undefined || requests.length > 0)
    await expectSameWhenJournaled(entry, ending, { inputs, env }, again);
  return { ...ending, requests, warnings };
}

function replyOf(content) {
  if (content === undefined) throw new Error("the model failed");
  return { message: runtime.assistantMessage(content) };
}

/** Checks, emits and runs. */
export async function runFiles(files, answer: (texts: string[], step) => unknown = () => "ok", options = {}) {
  return await runModules(await emitModules(checkFiles(files)), answer, options);
}
