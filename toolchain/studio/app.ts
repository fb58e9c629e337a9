import { readFileSync } from "node:fs";
import { Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { guard, refusalOf } from "../../runtime/hosts/server/guard.js";
import { editorRoutes } from "./editor.js";
import type { Folder } from "./folder.js";
import { runRoutes, type RunsOptions } from "./runs/routes.js";
import { tryRoutes } from "./try/routes.js";

export const HOST = "127.0.0.1";

export interface StudioOptions extends RunsOptions {
  readonly folder: Folder;
  /** The file to open first. */
  readonly first?: string;
  readonly token: string;
  /** Where the built page is. */
  readonly assets: URL;
}

const ASSETS = {
  "page.js": "text/javascript",
  "layout.js": "text/javascript",
  "page.css": "text/css",
  "icon.svg": "image/svg+xml",
};

/** The page can load nothing from elsewhere, send nothing elsewhere, and be framed by nobody. */
const POLICY = {
  defaultSrc: ["'self'"],
  // CodeMirror and React Flow set styles as they go.
  styleSrc: ["'self'", "'unsafe-inline'"],
  imgSrc: ["'self'", "data:"],
  baseUri: ["'none'"],
  formAction: ["'none'"],
  frameAncestors: ["'none'"],
};

/** The shared guard asks for a token or a local name. The studio asks for both. */
const localOnly: MiddlewareHandler = async (context, next) =>
  refusalOf({ host: HOST }, (name) => context.req.header(name))
    ? context.json({ detail: "The studio answers only its own page, at localhost." }, 403)
    : await next();

export function studioApp({ folder, first, token, assets, ...runs }: StudioOptions): Hono {
  const app = new Hono();
  app.use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false }), localOnly);
  app.use(async (context, next) => {
    await next();
    context.header("Cache-Control", "no-store");
    if (context.req.path === "/" && context.res.status === 401)
      context.res = new Response("Open the whole address that `spexc studio` printed, with its token.", {
        status: 401,
      });
  });
  app.use(guard({ host: HOST, token }));
  app.onError((error, context) =>
    context.json({ detail: error.message }, error instanceof HTTPException ? error.status : 500),
  );

  const read = (name: string): Buffer<ArrayBuffer> => readFileSync(new URL(name, assets));
  app.get("/", (context) => context.html(read("index.html").toString().replaceAll("TOKEN", token)));
  for (const [name, type] of Object.entries(ASSETS))
    app.get(`/${name}`, (context) =>
      context.body(read(name), 200, { "Content-Type": `${type}; charset=utf-8` }),
    );

  app.route("/api", editorRoutes(folder, first));
  app.route("/api/runs", runRoutes(folder, runs));
  app.route("/api/try", tryRoutes(folder, runs));
  return app;
}
