import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import pLimit from "p-limit";
import type { BrowserContext, CDPSession, Page } from "playwright-core";
import { messageOf } from "../../core/index.js";
import { PerBranch } from "../branches.js";
import type { Call, Context } from "../define.js";
import { launch } from "./launch.js";
import { Marks } from "./marks.js";
import { relayRequests, type Traffic } from "./relay.js";

const VIEWPORT = { width: 1280, height: 800 };
const IDLE_MS = 150;
/** Some pages never stop making requests. */
const MAX_SETTLE_MS = 8000;

export interface Window {
  /** The newest tab. */
  readonly page: Page;
  readonly marks: Marks;
  /** Waits for the requests that an action started, and returns why any failed. */
  settle(): Promise<string[]>;
}

interface Session {
  readonly tabs: BrowserContext;
  readonly devtools: CDPSession;
  readonly traffic: Traffic;
  readonly groups: PerBranch<TabGroup>;
  /** How many tabs never loaded a page. */
  abandonedTabs: number;
}

/** The tabs of one branch. */
class TabGroup {
  readonly marks = new Marks();
  readonly pages: Page[] = [];

  get newest(): Page | undefined {
    return this.pages.findLast((page) => !page.isClosed());
  }

  add(page: Page): Page {
    this.pages.push(page);
    page.on("popup", (opened) => this.add(opened));
    return page;
  }

  async close(): Promise<void> {
    await Promise.all(this.pages.map((page) => page.close()));
  }
}

/**
 * A run has one browser, and its tools take turns at it. A branch gets tabs of its `own` when it navigates, and until
 * then uses those that it has `inherited`.
 */
export async function withWindow<T>(
  call: Call,
  whose: "own" | "inherited",
  use: (window: Window) => Promise<T>,
): Promise<T> {
  const state = call.once(emptyState);
  return state.turn(async () => {
    call.signal.throwIfAborted();
    if (!state.session?.tabs.browser()?.isConnected()) state.session = await openSession(call);
    const { session } = state;
    const { tabs, traffic, groups } = session;
    const group = groups[whose](call.branch, () => new TabGroup());
    const first = group.newest ?? group.add(await tabs.newPage());
    await first.bringToFront();
    traffic.failures.length = 0;
    const window: Window = {
      get page() {
        return group.newest ?? first;
      },
      marks: group.marks,
      async settle() {
        const deadline = performance.now() + MAX_SETTLE_MS;
        let before;
        do {
          before = traffic.started;
          await newTabsListed(session, deadline);
          await pageLoaded(window.page, deadline);
          await networkIdle(traffic, deadline, call.signal);
        } while (traffic.started > before && performance.now() < deadline);
        await window.page.waitForLoadState("domcontentloaded");
        return [...new Set(traffic.failures.map(({ reason }) => reason))];
      },
    };
    // A page that is stuck in a script answers nothing, so the browser is closed.
    const timer = setTimeout(() => void tabs.browser()?.close(), 120_000);
    try {
      return await use(window);
    } catch (cause) {
      const [summary = ""] = stripVTControlCharacters(messageOf(cause)).split("\n");
      const refusal =
        summary.includes("net::ERR_ABORTED") && traffic.failures.find(({ isPage }) => isPage)?.reason;
      throw new Error(refusal || summary.replace(/^\w+\.\w+: /, ""), { cause });
    } finally {
      clearTimeout(timer);
    }
  });
}

function emptyState(): { turn: ReturnType<typeof pLimit>; session?: Session } {
  return { turn: pLimit(1) };
}

async function openSession(context: Context): Promise<Session> {
  const browser = await launch(context);
  const closing = new AbortController();
  context.onClose(() => closing.abort());
  const traffic = await relayRequests(browser, { options: context.options, signal: closing.signal });
  const tabs = await browser.newContext({
    viewport: VIEWPORT,
    acceptDownloads: false,
    serviceWorkers: "block",
  });
  tabs.setDefaultTimeout(10_000);
  tabs.setDefaultNavigationTimeout(60_000);
  // Playwright would dismiss a confirmation, and so undo the click that asked for it.
  tabs.on("dialog", (dialog) => void dialog.accept().catch(() => {}));
  const devtools = await browser.newBrowserCDPSession();
  return { tabs, devtools, traffic, groups: new PerBranch("page"), abandonedTabs: 0 };
}

/** The browser opens a tab at the click, but Playwright lists it only once its page has arrived. */
async function newTabsListed(session: Session, deadline: number): Promise<void> {
  for (; ; await sleep(25)) {
    const { targetInfos } = await session.devtools.send("Target.getTargets");
    const unlisted = targetInfos.filter(({ type }) => type === "page").length - session.tabs.pages().length;
    const hasFailed = performance.now() > deadline || session.traffic.failures.some(({ isPage }) => isPage);
    if (unlisted > session.abandonedTabs && !hasFailed) continue;
    session.abandonedTabs = Math.max(0, unlisted);
    return;
  }
}

/** On a busy machine, silence may only mean that the page has yet to get to its work. */
async function pageLoaded(page: Page, deadline: number): Promise<void> {
  const timeout = Math.max(1, deadline - performance.now());
  await page
    .waitForFunction(() => document.readyState === "complete", undefined, { timeout })
    .catch(() => {});
}

async function networkIdle(traffic: Traffic, deadline: number, signal: AbortSignal): Promise<void> {
  for (let lastBusy = performance.now(); performance.now() < Math.min(lastBusy + IDLE_MS, deadline);) {
    await sleep(25, undefined, { signal });
    if (traffic.pending > 0) lastBusy = performance.now();
  }
}
