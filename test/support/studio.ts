import { cpSync, readdirSync, rmSync } from "node:fs";
import { afterAll, expect } from "vitest";
import { launch, newPage } from "./browser.js";
import { needs, PATIENCE_MS } from "./processes.js";
import { project } from "./project.js";

/** A user's folder with `spexc studio` serving it. `url` has the token. */
export async function serveStudio(context, files = {}, { args = [], env = {} } = {}) {
  const folder = project(context, files);
  const server = folder.spexc(["studio", ...args], { env });
  const stop = async () => void (server.child.kill() && (await server));
  context.onTestFinished(stop);
  await expect.poll(() => server.output.stdout || server.output.stderr).toMatch(/^http.*\n/);
  return { ...folder, url: server.output.stdout.trim(), stop };
}

const VIEWPORT = { width: 1440, height: 900 };

/** The same, open in Chromium. */
export async function openStudio(context, files = {}, { colorScheme = "light", ...options } = {}) {
  needs(context, "chromium");
  const studio = await serveStudio(context, files, options);
  return await visit(context, studio, await newPage(context, { viewport: VIEWPORT, colorScheme }));
}

/** Gives an `openStudio` whose tests share one server and one Chromium. Each gets a new page, and its own files alone. */
export function sharedStudio() {
  const cleanUps = [];
  let started;
  afterAll(async () => {
    for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  });
  return async (context, files = {}, pageOptions = {}) => {
    needs(context, "chromium");
    started ??= Promise.all([
      serveStudio({ skip: context.skip, onTestFinished: (cleanUp) => cleanUps.push(cleanUp) }),
      launch().then((browser) => (cleanUps.push(() => browser.close()), browser)),
    ]);
    const [studio, browser] = await started;
    for (const name of readdirSync(studio.dir)) rmSync(studio.path(name), { recursive: true });
    if (typeof files === "string") cpSync(files, studio.dir, { recursive: true });
    else for (const [name, text] of Object.entries(files)) studio.write(name, text);
    const page = await browser.newPage({ viewport: VIEWPORT, ...pageOptions });
    page.setDefaultTimeout(PATIENCE_MS);
    context.onTestFinished(() => page.close());
    return await visit(context, studio, page);
  };
}

/** The test fails if the page throws, breaks its policy, or asks anything of another host. */
async function visit(context, studio, page) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on(
    "console",
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith("data:") && new URL(url).origin !== new URL(studio.url).origin) faults.push(url);
  });
  context.onTestFinished(() => expect(faults).toEqual([]));
  await page.goto(studio.url);
  return { ...studio, page };
}
