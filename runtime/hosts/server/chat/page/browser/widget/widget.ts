import { applyColor, type Look } from "../look.js";
import { load, save } from "../tab-storage.js";
import type { ToPage, ToWidget } from "./messages.js";
import css from "./widget.css" with { type: "text" };

/** Where the chat covers the whole screen, as in widget.css. */
const SMALL_SCREEN = "(max-width: 480px), (max-height: 480px)";

/** A button, and a dialog with the chat page in a frame. The site's styles do not reach them. */
export class Widget {
  private readonly badge = element("span", { className: "badge", hidden: true });
  private readonly launcher = element("button", { className: "launcher", ariaHasPopup: "dialog" });
  private readonly closer = element("button", {
    className: "close",
    ariaLabel: "Close the chat",
    textContent: "×",
  });
  private readonly dialog = element("dialog", {});
  private readonly frame = element("iframe", {});
  private readonly title: string;
  private takesFocus = false;

  constructor(
    private readonly page: URL,
    private readonly look: Look,
    private readonly tag: { readonly pass?: string },
  ) {
    const { launcher, closer, dialog, frame } = this;
    this.title = frame.title = dialog.ariaLabel = look.title || "Chat";
    launcher.append(element("span", { textContent: this.title }), this.badge);
    dialog.append(closer);
    const host = document.body.appendChild(document.createElement("spexc-chat"));
    applyColor(host, look.color);
    const root = host.attachShadow({ mode: "open" });
    // A site's policy may forbid a `style` element, but not this.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
    root.append(dialog, launcher);

    launcher.addEventListener("click", () => this.open(true));
    closer.addEventListener("click", () => dialog.close());
    dialog.addEventListener("keydown", ({ key }) => key === "Escape" && dialog.close());
    dialog.addEventListener("close", () => {
      this.announce();
      launcher.focus();
    });
    addEventListener("message", ({ source, origin, data }: MessageEvent<ToWidget>) => {
      if (source === frame.contentWindow && origin === page.origin) this.receive(data);
    });

    // No conversation starts, and no model is paid, for a visitor who never opens the chat.
    const wasOpen = load<boolean>(page.href);
    if (wasOpen) this.open(false);
    else if (wasOpen === false) this.load();
  }

  /** Takes the tag's pass again. */
  reload(): void {
    if (this.frame.isConnected) this.load();
  }

  private load(): void {
    const given = Object.entries({ ...this.look, pass: this.tag.pass, widget: "1" });
    const fragment = new URLSearchParams(
      given.filter((entry): entry is [string, string] => Boolean(entry[1])),
    );
    // A frame that is put in anew adds nothing to the browser's history. A fragment is in no server's log.
    this.frame.remove();
    this.frame.src = `${this.page}#${fragment}`;
    this.dialog.prepend(this.frame);
    this.takesFocus = false;
    this.showUnread(0);
  }

  private open(isByVisitor: boolean): void {
    if (matchMedia(SMALL_SCREEN).matches) this.dialog.showModal();
    else this.dialog.open = true;
    if (!this.frame.isConnected) this.load();
    this.takesFocus = isByVisitor;
    if (isByVisitor) this.frame.focus();
    this.announce();
  }

  private announce(): void {
    const isOpen = this.dialog.open;
    const message: ToPage = { isOpen, takesFocus: isOpen && this.takesFocus };
    save(this.page.href, isOpen);
    // Until the page has loaded, the frame has the site's origin.
    this.frame.contentWindow?.postMessage(message, "*");
  }

  private receive(message: ToWidget): void {
    switch (message.kind) {
      case "ready":
        return this.announce();
      case "close":
        return this.dialog.close();
      case "reload":
        return location.reload();
      case "unread":
        return this.showUnread(message.count);
    }
  }

  private showUnread(count: number): void {
    Object.assign(this.badge, { hidden: count === 0, textContent: count });
    this.launcher.ariaLabel = count === 0 ? null : `${this.title} ${count} unread`;
  }
}

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}
