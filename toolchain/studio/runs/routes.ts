import { join } from "node:path";
import { Hono, type Context } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod/mini";
import { messageOf } from "../../../runtime/core/index.js";
import { FILES } from "../../../runtime/journal/versions.js";
import type { Store } from "../../../runtime/storage/store.js";
import { bodyOf } from "../editor.js";
import type { Folder } from "../folder.js";
import { Answers, type Server } from "./answers.js";
import { Catalog, type Query } from "./catalog.js";
import { compare } from "./compare.js";
import { withInstruction } from "./instructions.js";
import { Journals } from "./journals.js";
import { PICTURE } from "./pictures.js";
import { inFolder, inStore } from "./places.js";
import { Programs } from "./programs.js";
import { ANSWER, EDIT, START, type InstructionEdit } from "./protocol.js";
import { RunPrograms } from "./run-programs.js";
import { Runner } from "./runner.js";
import { Summaries } from "./summaries.js";
import { Viewer } from "./viewer.js";

const STOP = z.object({ run: z.string() });
const PAGE_SIZE = 50;

export interface RunsOptions {
  /** Has the runs, in place of the served folder. */
  readonly store?: Store;
  readonly server?: Server;
}

export function runRoutes(folder: Folder, { store, server }: RunsOptions): Hono {
  const place = store ? inStore(store) : inFolder(folder);
  const [journals, programs] = [new Journals(place), new Programs(folder)];
  const runner = new Runner(folder, programs, journals);
  const summaries = new Summaries(journals, runner.runs, server !== undefined);
  const catalog = new Catalog(place, summaries);
  const runPrograms = new RunPrograms(folder, place, programs);
  const viewer = new Viewer(journals, summaries, runPrograms, runner.runs);
  const answers = new Answers(journals, summaries, runner.runs, server);

  const asked = ({ req }: Context, name: string): string => req.query(name) ?? "";
  const queryOf = ({ req }: Context): Query => ({
    ...req.query(),
    limit: Number(req.query("limit")) || PAGE_SIZE,
  });
  const changed = async (context: Context, run: string): Promise<Response> => {
    await catalog.refresh(run);
    return context.json(run);
  };

  /** The file changes only if the replay starts. */
  const editAndReplay = async ({ run, file, step, was, text }: InstructionEdit): Promise<string> => {
    const { own, span } = await viewer.instructionOf(run, step, was);
    const name = folder.nameOf(runPrograms.pathToday(own, file, span.file.path));
    const saved = folder.read(name);
    if (!saved) throw new HTTPException(409, { message: `${name} is gone.` });
    const edited = withInstruction(name, saved.text, span, text);
    const compiled = programs.compile(file, new Map([[folder.pathOf(name), edited]]));
    const { version } = folder.save(name, edited, saved.version);
    return await runner.start({ file, replay: run }, compiled).catch((error: unknown) => {
      folder.save(name, saved.text, version);
      throw error;
    });
  };

  /** A changed program, or one that is not known to be the same, is left for a person to resume. */
  const resumeIfUnchanged = async (run: string): Promise<void> => {
    const { history, revision } = await journals.read(run, "current");
    const own = (await runPrograms.stored(run, history)) ?? (await runPrograms.recognized(run, history));
    const [file] = runPrograms.filesFor(run, history, own);
    if (!own || file === undefined || runPrograms.isEdited(own, file))
      throw new Error("Its program may have changed, so it waits for you to choose Resume.");
    await runner.start({ file, resume: { run, revision } });
  };

  const routes = new Hono();
  routes.get("/list", async (context) => context.json(await catalog.list(queryOf(context))));
  routes.get("/inbox", async (context) => context.json(await catalog.inbox(queryOf(context))));
  routes.get("/run", async (context) =>
    context.json(await viewer.detail(asked(context, "run"), context.req.query("known"))),
  );
  routes.get("/step", async (context) =>
    context.json(await viewer.step(asked(context, "run"), asked(context, "step"))),
  );
  routes.get("/picture", async (context) => {
    const [id, type] = [asked(context, "id"), asked(context, "type")];
    const key = join(asked(context, "run"), FILES, id);
    const bytes =
      /^[\da-f]{32}$/.test(id) && PICTURE.test(type) && (await place.store.load(place.keyOf(key)));
    if (!bytes) throw new HTTPException(404, { message: "The run has no such picture." });
    return context.body(new Uint8Array(bytes), 200, { "Content-Type": type });
  });
  routes.get("/compare", async (context) => {
    const before = await journals.read(asked(context, "before"));
    const after = await journals.read(asked(context, "after"));
    return context.json(compare(before.history, after.history));
  });
  routes.get("/inputs", (context) => context.json(programs.inputsOf(asked(context, "file"))));
  routes.post("/start", async (context) =>
    changed(context, await runner.start(await bodyOf(context, START))),
  );
  routes.post("/edit", async (context) => changed(context, await editAndReplay(await bodyOf(context, EDIT))));
  routes.post("/stop", async (context) => {
    const { run } = await bodyOf(context, STOP);
    await runner.runs.get(run)?.stop();
    return await changed(context, run);
  });

  /** Returns why a run that has all its answers was not resumed, if it was not. */
  routes.post("/answer", async (context) => {
    const answer = await bodyOf(context, ANSWER);
    const { run } = answer;
    const problem = (await answers.give(answer)) && (await resumeIfUnchanged(run).catch(messageOf));
    await catalog.refresh(run);
    return context.json(problem || null);
  });
  return routes;
}
