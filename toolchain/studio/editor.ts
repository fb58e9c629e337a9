import { basename, extname } from "node:path";
import { watch } from "chokidar";
import { Hono, type Context } from "hono";
import { HTTPException } from "hono/http-exception";
import * as z from "zod/mini";
import { SOURCE_ENDINGS, Sources } from "../../compiler/1-parse/sources.js";
import { isIgnoredPath } from "../../compiler/support/paths.js";
import { Checker } from "./checker.js";
import type { Folder } from "./folder.js";
import { programsIn, vocabulary } from "./listing.js";
import type { Project } from "./protocol.js";

const DRAFTS = z.object({ file: z.string(), texts: z.record(z.string(), z.string()) });
const CURSOR = z.extend(DRAFTS, { cursor: z.object({ file: z.string(), offset: z.int() }) });
const SAVE = z.object({ file: z.string(), text: z.string(), version: z.optional(z.string()) });

export function editorRoutes(folder: Folder, first: string | undefined): Hono {
  // The page asks for this number each second. A stream for each tab would use up a browser's few connections.
  let revision = 0;
  watch(folder.root, {
    // Only the server keeps the process alive, so that it ends if the server cannot start.
    persistent: false,
    ignoreInitial: true,
    followSymlinks: false,
    ignored: (path, stats) =>
      path !== folder.root && (isIgnoredPath(path) || (stats?.isFile() === true && !isSource(path))),
  })
    .on("all", () => (revision += 1))
    // A file that is deleted and made again with the same inode, as by a checkout, is then seen only by its folder.
    .on("raw", (_, path) => isSource(path ?? "") && (revision += 1))
    .on("ready", () => (revision += 1))
    .on("error", (error) =>
      console.error(`warning: some changes on disk will be seen only at a save: ${String(error)}`),
    );

  const [routes, checker, listed] = [new Hono(), new Checker(folder), new Sources(folder.reader())];
  routes.get("/revision", (context) => context.json(revision));
  routes.get("/vocabulary", (context) => context.json(vocabulary()));
  const project = (): Project => ({
    name: basename(folder.root),
    first,
    programs: programsIn(folder, listed),
  });
  routes.get("/project", (context) => context.json(project()));
  routes.get("/file", (context) => context.json(folder.read(context.req.query("file") ?? "") ?? null));
  routes.put("/file", async (context) => {
    const { file, text, version } = await bodyOf(context, SAVE);
    return context.json(folder.save(file, text, version));
  });
  routes.post("/report", async (context) => context.json(checker.report(await bodyOf(context, DRAFTS))));
  routes.post("/completions", async (context) => {
    const { cursor, ...drafts } = await bodyOf(context, CURSOR);
    return context.json(checker.completions(drafts, cursor));
  });
  routes.post("/typescript", async (context) =>
    context.json(await checker.typeScript(await bodyOf(context, DRAFTS))),
  );
  return routes;
}

function isSource(path: string): boolean {
  return SOURCE_ENDINGS.includes(extname(path).slice(1).toLowerCase());
}

/** Answers 400 unless the request's body is JSON of that shape. */
export async function bodyOf<Body>(context: Context, schema: z.ZodMiniType<Body>): Promise<Body> {
  const parsed = schema.safeParse(await context.req.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  throw new HTTPException(400, { message: `The request's body is wrong: ${z.prettifyError(parsed.error)}` });
}
