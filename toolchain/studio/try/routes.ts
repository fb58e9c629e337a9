import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod/mini";
import { messageOf } from "../../../runtime/core/index.js";
import { bodyOf } from "../editor.js";
import type { Folder } from "../folder.js";
import { Journals } from "../runs/journals.js";
import { keepLatest } from "../runs/latest.js";
import { inFolder, inStore } from "../runs/places.js";
import { Programs } from "../runs/programs.js";
import type { RunsOptions } from "../runs/routes.js";
import { RunPrograms } from "../runs/run-programs.js";
import { asExample, asTest } from "./keep.js";
import { KEEP, SUBJECT, TRY, type Subject } from "./protocol.js";
import { Recordings } from "./recorded.js";
import { prepare, run, type Ran } from "./trial.js";
import { Trials, type Opened } from "./trials.js";

const STOP = z.object({ id: z.string() });
const TRIES_KEPT = 200;

export function tryRoutes(folder: Folder, { store }: RunsOptions): Hono {
  const [place, programs] = [store ? inStore(store) : inFolder(folder), new Programs(folder)];
  const recordings = new Recordings(new Journals(place), new RunPrograms(folder, place, programs));
  const trials = new Trials(folder, programs, recordings);
  const tries = new Map<string, { ran: Promise<Ran>; stopper: AbortController }>();

  /** Masks the secrets in an error. */
  const answer = async <Reply>(
    subject: Subject,
    work: (opened: Opened) => Promise<Reply>,
  ): Promise<Reply> => {
    const opened = await trials.open(subject);
    try {
      return await work(opened);
    } catch (error) {
      throw new HTTPException(422, { message: opened.mask(messageOf(error)) });
    }
  };

  const routes = new Hono();
  routes.post("/preview", async (context) =>
    context.json(
      await answer(await bodyOf(context, SUBJECT), async ({ preview, mask }) =>
        masked(await preview(), mask),
      ),
    ),
  );
  routes.post("/run", async (context) => {
    const { id, ...subject } = await bodyOf(context, TRY);
    const stopper = new AbortController();
    const begin = async ({ trial, mask }: Opened): Promise<Ran> => {
      const ran = await run(await trial(), subject.model, stopper.signal);
      return { ...ran, result: masked(ran.result, mask) };
    };
    const known = tries.get(id) ?? { ran: answer(subject, begin), stopper };
    keepLatest(tries, id, known, TRIES_KEPT);
    return context.json((await known.ran).result);
  });
  routes.post("/stop", async (context) => {
    tries.get((await bodyOf(context, STOP)).id)?.stopper.abort();
    return context.json(null);
  });
  routes.post("/keep", async (context) => {
    const { id, as, examples, ...subject } = await bodyOf(context, KEEP);
    const keeping = await answer(subject, async (opened) => {
      const [ran, trial] = [await tries.get(id)?.ran, await opened.trial()];
      if (ran?.value === undefined) throw new Error("This result has no value to keep. Run the step again.");
      if ((await prepare(trial, subject.model)).version !== ran.version)
        throw new Error("The step or its variables have changed since this result, so it was not kept.");
      const kept = { folder, subject, trial, mask: opened.mask, ran: { ...ran, value: ran.value } };
      return as === "test" ? await asTest(kept) : asExample(kept, examples);
    });
    return context.json(keeping);
  });
  return routes;
}

function masked<Reply>(reply: Reply, mask: Opened["mask"]): Reply {
  return JSON.parse(
    JSON.stringify(reply, (_, each: unknown) => (typeof each === "string" ? mask(each) : each)),
  );
}
