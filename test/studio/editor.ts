import { join } from "node:path";
import { ROOT } from "../support/processes.js";
import { openStudio, sharedStudio } from "../support/studio.js";

export const EXAMPLES = join(ROOT, "test/fixtures/studio");

/** The studio on a folder, with what a user does in its editor. The tests of a file share its server. */
export function sharedEditor() {
  const open = sharedStudio();
  return async (context, files = EXAMPLES, options = {}) => withActions(await open(context, files, options));
}

/** The same with a server of its own, which takes arguments and may be stopped. */
export async function openOwnEditor(context, files = EXAMPLES, options = {}) {
  return withActions(await openStudio(context, files, options));
}

function withActions(studio) {
  const { page } = studio;
  const settled = () => page.locator('[role=tree][aria-busy="false"]').waitFor();
  const self = {
    ...studio,
    settled,
    card: (id) => page.locator(`[data-step="${id}"]`),
    slot: (place) => page.locator(`[data-place="${place}"]`),
    button: (name, region) =>
      (region ? page.getByRole("region", { name: region, exact: true }) : page).getByRole("button", {
        name,
        exact: true,
      }),
    field: (name) =>
      page.locator(".form").getByLabel(name, { exact: true }).and(page.locator(":not([role=group])")),
    selected: () => page.locator("[role=treeitem][aria-selected=true]").getAttribute("data-step"),
    problems: () => page.getByRole("region", { name: "Problems" }).innerText(),
    shownText: async () => (await page.locator(".cm-line").allTextContents()).join("\n"),

    fill: async (name, text) => {
      await self.field(name).fill(text);
      await self.field(name).press("Control+Enter");
    },

    /** What another editor does to a file. */
    change: (file, from, to) => studio.write(file, studio.read(file).replace(from, to)),

    /** Puts the cursor at the end of the line of the YAML that holds this text. */
    cursorTo: async (text) => {
      await page.locator(".cm-line", { hasText: text }).first().click();
      await page.keyboard.press("End");
    },

    drag: async (source, place) => {
      await settled();
      // A forced drag would not wait for its source to stand still.
      await source.hover();
      await source.dragTo(self.slot(place), { force: true, steps: 3 });
    },

    /** Saves, and gives what is then on disk. */
    saved: async (file) => {
      await page.keyboard.press("Control+s");
      await self.button("Saved").waitFor();
      return studio.read(file);
    },
  };
  return self;
}
