import { chromium } from "playwright-core";
import { programsOn } from "../../runtime/files/installed.js";
import { needs, PATIENCE_MS } from "./processes.js";

export function launch() {
  const [executablePath] = programsOn(process.env.PATH, "chromium");
  return chromium.launch({ executablePath });
}

/** A page in a Chromium of its own, which closes when the test ends. */
export async function newPage(context, options = {}) {
  needs(context, "chromium");
  const browser = await launch();
  context.onTestFinished(() => browser.close());
  const page = await browser.newPage(options);
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}
