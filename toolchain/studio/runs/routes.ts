import { Hono, type Context } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod/mini";
import { messageOf } from "../../../runtime/core/index.js";
import { answerRun, checkedAnswer } from "../../../runtime/hosts/run/answer.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { bodyOf } from "../editor.js";
import type { Folder } from "../folder.js";
import { Journals } from "./journals.js";
import { Programs } from "./programs.js";
import { START } from "./protocol.js";
import { Runner } from "./runner.js";
import { compare } from "./steps.js";
import { Viewer } from "./viewer.js";

const STOP = z.object({ run: z.string() });
const ANSWER = z.object({ run: z.string(), id: z.string(), text: z.string() });

export function runRoutes(folder: Folder): Hono {
  const [journals, programs] = [new Journals(folder), new Programs(folder)];
  const runner = new Runner(folder, programs, journals);
  const viewer = new Viewer(journals, programs, runner.runs);
  const asked = ({ req }: Context, name: string): string => req.query(name) ?? "";

  const routes = new Hono();
  routes.get("/list", async (context) => context.json(await journals.list()));
  routes.get("/run", async (context) =>
    context.json(
      await viewer.detail(asked(context, "run"), context.req.query("file"), context.req.query("known")),
    ),
  );
  routes.get("/step", async (context) =>
    context.json(await viewer.step(asked(context, "run"), asked(context, "step"))),
  );
  routes.get("/compare", async (context) => {
    const before = await journals.read(asked(context, "before"));
    const after = await journals.read(asked(context, "after"));
    return context.json(compare(before.history, after.history));
  });
  routes.get("/inputs", (context) => context.json(programs.inputsOf(asked(context, "file"))));
  routes.post("/start", async (context) => context.json(await runner.start(await bodyOf(context, START))));
  routes.post("/stop", async (context) => {
    await runner.runs.get((await bodyOf(context, STOP)).run)?.stop();
    return context.json(null);
  });

  /** Returns whether the run can now be resumed. One that waits in this process continues by itself. */
  routes.post("/answer", async (context) => {
    const { run, id, text } = await bodyOf(context, ANSWER);
    const answer = await checkedAnswer((await journals.read(run, "current")).history, id, text);
    if ("problem" in answer) throw new HTTPException(422, { message: answer.problem });
    if (runner.runs.get(run)?.waiting.wake(id, answer.text)) return context.json(false);
    const { waiting } = await answerRun(localStore, await journals.dirOf(run), { id, text }).catch(
      (error: unknown) => {
        throw new HTTPException(409, { message: messageOf(error) });
      },
    );
    return context.json(waiting === 0);
  });
  return routes;
}
