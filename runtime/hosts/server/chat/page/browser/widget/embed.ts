// Adds a chat button to a page: <script src="SERVER/embed.js" data-bot="NAME" data-pass="PASS" defer>

import type { Look } from "../look.js";
import { Widget } from "./widget.js";

const SETTINGS_MS = 3000;

async function embed(script: HTMLScriptElement): Promise<void> {
  const { bot = "", title, color } = script.dataset;
  const page = new URL(`chat/${encodeURIComponent(bot)}`, script.src);
  // The site's own policy may forbid the request, and the chat works without it.
  const settings: Look = await fetch(`${page}/settings`, { signal: AbortSignal.timeout(SETTINGS_MS) })
    .then((response) => response.json())
    .catch(() => ({}));
  if (!document.body) await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  const widget = new Widget(
    page,
    { title: title ?? settings.title, color: color ?? settings.color },
    script.dataset,
  );
  // A site that signs people in and out without loading a page sets the attribute.
  new MutationObserver(() => widget.reload()).observe(script, { attributeFilter: ["data-pass"] });
}

if (document.currentScript instanceof HTMLScriptElement) void embed(document.currentScript);
