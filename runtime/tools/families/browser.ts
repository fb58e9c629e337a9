import type { ElementHandle } from "playwright-core";
import { CHROMIUM } from "../browser/launch.js";
import type { Control } from "../browser/marks.js";
import { withWindow, type Window } from "../browser/window.js";
import type { Arguments, Call, Family, Result } from "../define.js";
import { startOf } from "../../sandbox/clipped.js";
import { webUrl } from "../net/guarded.js";
import { saveAs } from "../web/files.js";

const needs = [CHROMIUM];
const PREVIEW_LENGTH = 2000;
const LOOK = {
  limit: "How many controls to list, those in view first (default 10)",
  screenshot: "Take a plain screenshot",
};
const STEPS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] } as const;
const KEY_NAMES: Readonly<Record<string, string>> = {
  ctrl: "Control",
  cmd: "Meta",
  esc: "Escape",
  return: "Enter",
  pageup: "PageUp",
  pagedown: "PageDown",
  ...Object.fromEntries(["Up", "Down", "Left", "Right"].map((way) => [way.toLowerCase(), `Arrow${way}`])),
};

export const tools: Family = {
  browser_navigate: {
    description: "Open a page in the browser, and get its text and its numbered controls.",
    parameters: { ...LOOK, som: "Take a screenshot with the controls' numbers on it (default true)" },
    idempotent: true,
    needs,
    run({ url, som = true, ...wanted }, call) {
      const { href } = webUrl(url);
      return withWindow(call, "own", async (window) => {
        const response = await window.page.goto(href, { waitUntil: "domcontentloaded" });
        return look(window, { ...wanted, som }, call, response?.status());
      });
    },
  },

  browser_action: {
    description:
      "Use one of the page's controls: fill in a field or choose an option with input_text, or else click it.",
    parameters: {
      action_id: "The control's id, which is its number",
      ...LOOK,
      som: "Take a screenshot with the controls' numbers on it",
    },
    needs,
    run: ({ action_id, input_text, ...wanted }, call) =>
      onOpenPage(call, async (window) => {
        if (!/^\d+$/.test(action_id))
          throw new Error(`action_id is a control's number, unlike "${action_id}"`);
        await use(await window.marks.control(Number(action_id)), input_text);
        return look(window, wanted, call);
      }),
  },

  browser_screenshot: {
    description: "See the page as it is now, with its controls numbered anew.",
    parameters: { full_page: "The whole page with no numbers, in place of the part in view" },
    needs,
    run: ({ full_page }, call) =>
      onOpenPage(call, async (window) => {
        const { local_filename } = await look(window, {}, call);
        const { page, marks } = window;
        const plain = await page.screenshot({ fullPage: full_page });
        call.showImage(full_page ? plain : await marks.markedScreenshot(page), "image/png");
        return { local_filename, screenshot_filename: save(window, "png", plain, call) };
      }),
  },

  browser_click_element: {
    description: "Click the control that has this number.",
    needs,
    run: ({ element_number }, call) =>
      act(call, async ({ marks }) => {
        const { element, label } = await marks.control(element_number);
        await element.scrollIntoViewIfNeeded();
        const { x = 0, y = 0, width = 0, height = 0 } = (await element.boundingBox()) ?? {};
        await element.click();
        return { clicked_at: { x: Math.round(x + width / 2), y: Math.round(y + height / 2) }, label };
      }),
  },

  browser_type: {
    description: "Type into the control that has the focus.",
    needs,
    run: ({ text, press_enter }, call) =>
      act(call, async ({ page }) => {
        const hasFocus = await page.evaluate(
          () => document.activeElement !== document.body || document.body.isContentEditable,
        );
        if (!hasFocus) throw new Error("no control has the focus. Click one first");
        // A line break that is typed would press Enter, and send a form half filled in.
        await (text.includes("\n") ? page.keyboard.insertText(text) : page.keyboard.type(text));
        if (press_enter) await page.keyboard.press("Enter");
        return {};
      }),
  },

  browser_key: {
    description: "Press a key or a chord.",
    parameters: { key: "Such as Enter, Tab, ArrowDown or Control+a" },
    needs,
    run: ({ key }, call) =>
      act(call, async ({ page }) => {
        await page.keyboard.press(key.replace(/\w{2,}/g, keyName));
        return {};
      }),
  },

  browser_scroll: {
    description: "Scroll the page.",
    parameters: { direction: "Default down", amount: "In pixels (default 300)" },
    needs,
    run: ({ direction = "down", amount = 300 }, call) =>
      act(call, async ({ page }) => {
        const [x, y] = STEPS[direction];
        await page.mouse.wheel(x * amount, y * amount);
        return {};
      }),
  },
};

function keyName(name: string): string {
  return KEY_NAMES[name.toLowerCase()] ?? name.charAt(0).toUpperCase() + name.slice(1);
}

function onOpenPage<T>(call: Call, work: (window: Window) => Promise<T>): Promise<T> {
  return withWindow(call, "inherited", (window) => {
    if (window.page.url() === "about:blank") throw new Error("no page is open. Call browser_navigate first");
    return work(window);
  });
}

/** An action whose result shows nothing of the page, but lists the requests that failed. */
function act<T extends object>(
  call: Call,
  work: (window: Window) => Promise<T>,
): Promise<T & { failed_requests?: string[] }> {
  return onOpenPage(call, async (window) => ({ ...(await work(window)), ...(await settled(window)) }));
}

async function settled(window: Window): Promise<{ failed_requests?: string[] }> {
  const reasons = await window.settle();
  return reasons.length > 0 ? { failed_requests: reasons.slice(0, 5) } : {};
}

async function use(
  { element, type, options, number }: Control & { element: ElementHandle },
  text?: string,
): Promise<void> {
  if (options) {
    if (text === undefined)
      throw new Error(`control ${number} needs input_text, one of: ${options.join(", ")}`);
    await element.selectOption(text, { timeout: 2000 }).catch((cause: unknown) => {
      throw new Error(`control ${number} has no option "${text}". It has: ${options.join(", ")}`, { cause });
    });
  } else if (text === undefined || ["link", "button", "checkbox", "radio"].includes(type)) {
    await (type === "checkbox" && text
      ? element.setChecked(!/^(false|no|off|0|unchecked)$/i.test(text))
      : element.click());
  } else await element.fill(text);
}

async function look(
  window: Window,
  { limit: given, screenshot, som }: Omit<Arguments<"browser_navigate">, "url">,
  call: Call,
  status: number = 200,
): Promise<Result<"browser_navigate">> {
  // A model sees the status in the summary, but a program would mistake the error page for the real one.
  if (call.fullOutput && status >= 400)
    throw new Error(`${window.page.url()} answered with status ${status}`);
  const limit = given ?? (call.fullOutput ? Infinity : 10);
  const failures = await settled(window);
  const { page, marks } = window;
  const controls = await marks.renew(page);
  const inView = controls.filter(({ isInView }) => isInView);
  const listed = [...inView, ...controls.filter(({ isInView }) => !isInView)].slice(0, Math.max(limit, 0));
  const text = await page.evaluate(() => document.body?.innerText ?? document.documentElement.textContent);
  const plain = screenshot ? await page.screenshot() : undefined;
  const marked = som ? await marks.markedScreenshot(page) : undefined;
  const shown = marked ?? plain;
  if (shown) call.showImage(shown, "image/png");
  const { host, pathname } = new URL(page.url());
  return {
    url: page.url(),
    url_short: (host + pathname).replace(/\/$/, "").slice(0, 80),
    summary: `${(await page.title()) || "Untitled"} (${status >= 400 ? `status ${status}, ` : ""}${listed.length} of ${controls.length} controls listed)`,
    content_preview: call.fullOutput ? text : startOf(text, PREVIEW_LENGTH),
    actions: listed.map(({ number, type, label, value, options }) => ({
      id: String(number),
      type,
      label,
      value,
      options,
    })),
    local_filename: save(window, "txt", text, call),
    screenshot_filename: plain && save(window, "png", plain, call),
    som_filename: marked && save(window, "png", marked, call),
    som_elements: marked && inView.map(({ number, type, label }) => ({ number, type, label })),
    ...failures,
  };
}

function save({ page }: Window, extension: string, content: string | Buffer, { workspace }: Call): string {
  return saveAs(workspace, { folder: "browser", name: page.url(), extension }, content);
}
