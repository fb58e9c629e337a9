import { dirname } from "node:path";
import { check, emit, formatDiagnostics, hasErrors } from "../../compiler/index.js";
import { resume, start } from "../../runtime/hosts/library/index.js";
import { readRun } from "../../runtime/journal/reader.js";
import { localStore } from "../../runtime/storage/folder.js";
import { disk } from "../../toolchain/system/files.js";
import { loadWorkflow } from "./load.js";
import { lastText } from "./model-server.js";
import { project, workflow } from "./project.js";
import { echo } from "./runs.js";

/** A workflow that runs in this process, through the library, against a model server. `model.answer` may be replaced. */
export async function application(context, steps, rest = {}, { files = {}, functions = [] } = {}) {
  const folder = project(context, files);
  const model = { answer: echo as (body, index: number) => unknown };
  const server = await folder.serve((body, index) => model.answer(body, index) as never);
  const common = { runDir: folder.path("run"), env: { ...server.env, LLM_RETRIES: "0" }, functions };
  let loaded;
  /** The outcome, with the events and the last message of each request that this call led to. */
  const follow = async (running) => {
    const from = server.requests.length;
    const events = [];
    for await (const event of running.events()) events.push(event);
    const requests = server.requests.slice(from);
    return {
      ...(await running.outcome),
      events,
      requests,
      asked: requests.map((body): string => lastText(body)).toSorted(),
    };
  };
  const self = {
    ...folder,
    model,
    env: common.env,
    async edit(newSteps, newRest = rest) {
      const path = folder.path("workflow.yaml");
      folder.write("workflow.yaml", workflow(newSteps, newRest));
      const { programs, diagnostics } = check([{ path, root: dirname(path) }], disk);
      if (hasErrors(diagnostics))
        throw new Error(formatDiagnostics(diagnostics, "pretty", { base: folder.dir }));
      const emitted = await emit(programs, { bundles: "none", lean: false });
      const modules = emitted.files.filter(({ kind }) => kind === "typescript");
      loaded = loadWorkflow(Object.fromEntries(modules.map((file) => [file.path, file.text])));
    },
    begin: (inputs = {}, options = {}) => start(loaded, inputs as never, { ...common, ...options }),
    start: (inputs = {}, options = {}) => follow(self.begin(inputs, options)),
    resume: (options = {}) => follow(resume(loaded, { ...common, ...options })),
    retry: (options = {}) => self.resume({ retryFailed: true, ...options }),
    get workflow() {
      return loaded;
    },
    history: () => readRun(localStore, common.runDir),
  };
  await self.edit(steps);
  return self;
}
