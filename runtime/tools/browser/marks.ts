import type { ElementHandle, Frame, JSHandle, Page } from "playwright-core";
import { describeControls, drawMarks, findControls, type ControlFacts } from "./controls.js";

export interface Control extends ControlFacts {
  readonly number: number;
}

interface Found extends Control {
  readonly frame: Frame;
  readonly list: JSHandle<Element[]>;
  readonly index: number;
}

/** The numbers by which a model names a page's controls. They hold until the page is next looked at. */
export class Marks {
  #found: readonly Found[] = [];

  /** Numbers the controls of every frame in the page's order, so that scrolling changes no number. */
  async renew(page: Page): Promise<readonly Control[]> {
    await Promise.allSettled(this.#lists().map(({ list }) => list.dispose()));
    const [top, ...inner] = page
      .frames()
      .filter((frame) => frame.url() !== "")
      .map(controlsOf);
    // An inner frame may go away at any moment.
    const frames = await Promise.all([top ?? [], ...inner.map((controls) => controls.catch(() => []))]);
    this.#found = frames.flat().map((control, index) => ({ ...control, number: index + 1 }));
    return this.#found;
  }

  async control(number: number): Promise<Control & { element: ElementHandle }> {
    const found = this.#found[number - 1];
    if (!found)
      throw new Error(
        `there is no control ${number}. The page had ${this.#found.length} when it was last looked at`,
      );
    const handle = await found.list
      .evaluateHandle((list, index) => (list[index]?.isConnected ? list[index] : null), found.index)
      .catch(() => undefined);
    const element = handle?.asElement();
    if (!element)
      throw new Error(
        `control ${number} is gone, since the page has changed. Take a screenshot to number it anew`,
      );
    return { ...found, element };
  }

  async markedScreenshot(page: Page): Promise<Buffer> {
    const overlays = this.#lists().map(({ frame, list }) => {
      const numbers = this.#found
        .filter((each) => each.list === list)
        .map(({ number, isInView }) => (isInView ? number : null));
      return frame.evaluateHandle(drawMarks, [list, numbers] as const);
    });
    await Promise.allSettled(overlays);
    try {
      return await page.screenshot();
    } finally {
      await Promise.allSettled(overlays.map(async (each) => (await each).evaluate((node) => node.remove())));
    }
  }

  #lists(): Found[] {
    return this.#found.filter(({ index }) => index === 0);
  }
}

async function controlsOf(frame: Frame): Promise<Omit<Found, "number">[]> {
  const list = await frame.evaluateHandle(findControls);
  return (await list.evaluate(describeControls)).map((facts, index) => ({ ...facts, frame, list, index }));
}
