import { dirname, join, posix, resolve } from "node:path";
import { HTTPException } from "hono/http-exception";
import { messageOf, resolve as resolveIn, type Budget } from "../../../runtime/core/index.js";
import { parseFlags } from "../../../runtime/hosts/cli/flags.js";
import { optionsIn } from "../../../runtime/hosts/cli/run-flags.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { readFileInputs } from "../../../runtime/hosts/files/index.js";
import { launch } from "../../../runtime/hosts/library/launch.js";
import { newRunId, RECORD, RUNS } from "../../../runtime/hosts/run-folders.js";
import { BudgetSpent } from "../../../runtime/hosts/run/budget.js";
import { checkInputNames } from "../../../runtime/hosts/run/preflight.js";
import { environmentOf } from "../../../runtime/hosts/run/variables.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { privatePathsOf } from "../../../runtime/hosts/setup/private-paths.js";
import type { History, Setup } from "../../../runtime/journal/index.js";
import { Secrets } from "../../../runtime/journal/secrets.js";
import { localDirOf } from "../../../runtime/storage/store.js";
import { loadProgram } from "../../system/load.js";
import { storedText } from "../../system/program-copy.js";
import type { Folder } from "../folder.js";
import type { Journals, Reading } from "./journals.js";
import { LiveRun } from "./live.js";
import type { Compiled, Programs } from "./programs.js";
import type { Start } from "./protocol.js";
import { standaloneHash } from "./run-programs.js";
import { isOverBudget } from "./summaries.js";

/** Starts, resumes and replays runs in the studio's own process, which receives an event as each step begins. */
export class Runner {
  /** The last start of each run, kept after it ends for its notices. */
  readonly runs = new Map<string, LiveRun>();
  private stopping: AbortSignal | undefined;

  constructor(
    private readonly folder: Folder,
    private readonly programs: Programs,
    private readonly journals: Journals,
  ) {}

  /** Returns the run's name once it is under way. Answers 422 if it cannot start, and then nothing was made. */
  async start(
    wanted: Start,
    { checked, copy }: Compiled = this.programs.compile(wanted.file),
  ): Promise<string> {
    const { place } = this.journals;
    const { path } = checked;
    // With the hash that `spexc run` would record, either can resume the other's run without seeing a changed program.
    const program = { ...(await loadProgram(checked)), hash: await standaloneHash(checked) };
    const { definition } = program.workflow;
    const runId = newRunId(definition.name);
    const run = wanted.resume?.run ?? posix.join(place.runs, runId);
    const named = wanted.resume?.run ?? wanted.replay;
    const source = named === undefined ? undefined : await this.journals.read(named, "current");
    if (source) this.checkPaths(source.history.setup, localDirOf(place.store, source.runDir));
    if (source && wanted.resume) await this.checkResumable(source, wanted.resume.revision);
    const earlier = source?.history.setup;
    const env = loadEnv(path, earlier?.runId ?? runId);
    const secrets = new Secrets(env, definition.keys);
    const live = new LiveRun(secrets);
    try {
      const flags = parseFlags(
        Object.entries(wanted.flags ?? {}).map(([name, value]) => `--${name}=${value}`),
      );
      const { overrides, budget } = await optionsIn(flags);
      if (source && wanted.resume && isOverBudget(source.history))
        checkRaised(source.history, {
          ...resolveIn(definition.config ?? {}, environmentOf(env)).budget,
          ...earlier?.budget,
          ...budget,
        });
      checkInputNames(definition, wanted.inputs ?? {});
      const given = await readFileInputs(definition, wanted.inputs ?? {}, {});
      await live.follow(
        launch(program, {
          runId,
          store: place.store,
          runDir: place.keyOf(run),
          programCopy: storedText(copy),
          env,
          overrides,
          // A replay has no other way to be given limits here.
          budget: { ...earlier?.budget, ...budget },
          ...given,
          resume: wanted.resume !== undefined,
          replay: wanted.replay === undefined ? undefined : source?.runDir,
          // The replay of a scripted run must not switch to a paid model by itself.
          replies: flags.replies === undefined ? earlier?.replies : this.folder.pathOf(flags.replies),
          sourceFolder: dirname(path),
          privatePaths: [
            ...privatePathsOf(path),
            ...[".env", dirname(RUNS)].map((name) => join(this.folder.root, name)),
          ],
          signal: AbortSignal.any([live.stopper.signal, this.stoppedWithStudio()]),
          wait: live.waiting.wait,
          onEvent: (event) => live.note(event),
        }),
      );
    } catch (error) {
      throw error instanceof HTTPException
        ? error
        : new HTTPException(422, { message: secrets.mask(messageOf(error)) });
    }
    this.runs.set(run, live);
    return run;
  }

  private async checkResumable({ runDir, revision }: Reading, seen: string): Promise<void> {
    if (revision !== seen)
      throw new HTTPException(409, {
        message: "The run has gone on since this page showed it, so it was not resumed.",
      });
    if (await this.journals.place.store.stat(join(runDir, RECORD)))
      throw new HTTPException(409, { message: "A server has this run. Resume it there." });
  }

  /** A journal names paths that a resumed run or a replay would use. */
  private checkPaths(
    { workspace, mounts = [], paths: files = [], replies, replay }: Setup,
    runDir: string,
  ): void {
    const paths = [
      workspace && resolve(runDir, workspace),
      replies,
      this.journals.place.store.location ? undefined : replay?.runDir,
      ...mounts.map(({ source }) => source),
      ...files,
    ];
    const outside = paths.find((path) => path && !this.folder.holds(path));
    if (outside)
      throw new HTTPException(403, {
        message: `This run uses ${outside}, which is outside the studio's folder. Resume it with \`spexc run\`.`,
      });
  }

  /** Ctrl-C lets each run write its last line, as it does on the command line. */
  private stoppedWithStudio(): AbortSignal {
    if (this.stopping) return this.stopping;
    const { signal, exitCode } = stopOnSignals(() => {
      void Promise.all([...this.runs.values()].map(({ ended }) => ended)).then(() =>
        process.exit(exitCode()),
      );
    });
    return (this.stopping = signal);
  }
}

/** Throws if the run would only pause again. */
function checkRaised({ spend, elapsed }: History, budget: Budget): void {
  const used = {
    usd: spend.usd ?? 0,
    tokens: spend.inputTokens + spend.outputTokens,
    calls: spend.calls,
    time: elapsed / 1000,
  };
  for (const limit of ["usd", "tokens", "calls", "time"] as const)
    if (used[limit] >= (budget[limit] ?? Infinity))
      throw new Error(
        `Give a larger limit: ${new BudgetSpent(limit, budget[limit] ?? 0, used[limit]).message}.`,
      );
}
