import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import pLimit from "p-limit";
import type { BrowserContext, Page } from "playwright-core";
import { messageOf } from "../../core/index.js";
import { PerBranch } from "../branches.js";
import type { Call, Context } from "../define.js";
import { launch } from "./launch.js";
import { Marks } from "./marks.js";
import { NewTabs } from "./new-tabs.js";
import { relayRequests, type Traffic } from "./relay.js";

const VIEWPORT = { width: 1280, height: 800 };
const QUIET_MS = 150;
/** Some pages never stop asking. */
const LONGEST_SETTLING_MS = 8000;

export interface Window {
  /** The newest tab. */
  readonly page: Page;
  readonly marks: Marks;
  /** Waits for what an action set off, and gives the reasons for which requests failed. */
  settle(): Promise<string[]>;
}

interface Session {
  readonly tabs: BrowserContext;
  readonly newTabs: NewTabs;
  readonly traffic: Traffic;
  readonly groups: PerBranch<TabGroup>;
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
  const state = await call.once(emptyState);
  return state.turn(async () => {
    call.signal.throwIfAborted();
    if (!state.session?.tabs.browser()?.isConnected()) state.session = await openSession(call);
    const { tabs, newTabs, traffic, groups } = state.session;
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
        const deadline = performance.now() + LONGEST_SETTLING_MS;
        let before;
        do {
          before = traffic.started;
          await newTabs.untilListed(
            () => performance.now() > deadline || traffic.failures.some(({ isPage }) => isPage),
          );
          await caughtUp(window.page, deadline);
          await quiet(traffic, deadline, call.signal);
        } while (traffic.started > before && performance.now() < deadline);
        await window.page.waitForLoadState("domcontentloaded");
        return [...new Set(traffic.failures.map(({ reason }) => reason))];
      },
    };
    // A page that is stuck in a script answers nothing, so the browser is given up.
    const giveUp = (): void => void tabs.browser()?.close();
    const timer = setTimeout(giveUp, 120_000);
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

async function emptyState(): Promise<{ turn: ReturnType<typeof pLimit>; session?: Session }> {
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
  const newTabs = new NewTabs(tabs, await browser.newBrowserCDPSession());
  return { tabs, newTabs, traffic, groups: new PerBranch("page") };
}

/** On a busy machine, silence may only mean that the page has yet to get to its work. */
async function caughtUp(page: Page, deadline: number): Promise<void> {
  const timeout = Math.max(1, deadline - performance.now());
  await page
    .waitForFunction(() => document.readyState === "complete", undefined, { timeout })
    .catch(() => {});
}

async function quiet(traffic: Traffic, deadline: number, signal: AbortSignal): Promise<void> {
  for (let lastBusy = performance.now(); performance.now() < Math.min(lastBusy + QUIET_MS, deadline);) {
    await sleep(25, undefined, { signal });
    if (traffic.pending > 0) lastBusy = performance.now();
  }
}
