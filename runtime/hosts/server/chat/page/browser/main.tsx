import { render } from "preact";
import { ChatApi, newId } from "./api.js";
import { applyColor, type Look } from "./look.js";
import { Session } from "./session.js";
import { load, save } from "./tab-storage.js";
import { Page } from "./view/page.js";
import { WORDS } from "./words.js";

/** There is no `bot` if the address names none. */
const settings: Look & { bot?: string; url?: string } = JSON.parse(document.body.dataset["settings"] ?? "{}");

/** Another fragment may be another person's pass, so nothing of the page is kept. */
function show(): void {
  const given = new URLSearchParams(location.hash.slice(1));
  const [pass, title] = [given.get("pass"), given.get("title") || settings.title || WORDS.title];
  const { bot, url } = settings;
  const api = bot === undefined ? undefined : new ChatApi(bot, pass ? { pass } : { sender: visitorId() });
  applyColor(document.documentElement, given.get("color") ?? settings.color);
  render(null, document.body);
  render(<Page session={api && new Session(api, `chat ${bot}`)} title={title} url={url} />, document.body);
}

/** On a server that needs no pass, each tab is a visitor. */
function visitorId(): string {
  const id = load<string>("visitor") ?? newId();
  save("visitor", id);
  return id;
}

addEventListener("hashchange", show);
show();
