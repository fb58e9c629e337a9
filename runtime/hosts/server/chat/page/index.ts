import style from "chat-page/chat.css" with { type: "text" };
import script from "chat-page/chat.js" with { type: "text" };
import embed from "chat-page/embed.js" with { type: "text" };
import { Hono } from "hono";
import { etag } from "hono/etag";
import { html } from "hono/html";
import type { PageSettings } from "../../../../core/index.js";
import type { Access } from "../../guard.js";
import type { ServedChatbot } from "../../served.js";

const ASSETS = {
  "/assets/chat.css": [style, "text/css"],
  "/assets/chat.js": [script, "text/javascript"],
  "/embed.js": [embed, "text/javascript"],
} as const;

/** The chat page, and the script that puts it on another site. They hold no secret. */
export function pageRoutes({ origins = [] }: Access, chatbots: readonly ServedChatbot[]): Hono {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    `frame-ancestors ${["'self'", ...origins].join(" ")}`,
  ];
  const headers = {
    "Content-Security-Policy": policy.join("; "),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
  };
  const settings = new Map(chatbots.map(({ name, chatbot }) => [name, chatbot.definition.page ?? {}]));

  const app = new Hono();
  for (const [path, [text, type]] of Object.entries(ASSETS))
    app.get(path, etag(), (context) =>
      context.body(text, 200, { ...headers, "Content-Type": `${type}; charset=utf-8` }),
    );
  app.get("/chat/:bot", (context) => {
    const bot = context.req.param("bot");
    const known = settings.get(bot);
    return context.html(pageFor(known && { bot, ...known }), known ? 200 : 404, headers);
  });
  app.get("/chat/:bot/settings", (context) => context.json(settings.get(context.req.param("bot")) ?? {}));
  return app;
}

/** Without settings, the page says that there is no such chat. */
function pageFor(settings: (PageSettings & { bot: string }) | undefined): ReturnType<typeof html> {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta
          name="viewport"
          content="width=device-width, initial-scale=1, interactive-widget=resizes-content"
        />
        <title>${settings?.title ?? "Chat"}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href="../assets/chat.css" />
        <script type="module" src="../assets/chat.js"></script>
      </head>
      <body data-settings="${JSON.stringify(settings ?? {})}">
        <noscript>This chat needs JavaScript.</noscript>
      </body>
    </html>`;
}
