import { existsSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { workflow } from "../support/project.js";
import { openOwnEditor, sharedEditor } from "./editor.js";

const openEditor = sharedEditor();
const STEPS = workflow(["one", "two", "three"].map((instruction) => ({ step: { instruction } })));

test("a file that changes on disk is read again, and is never overwritten unseen", async (context) => {
  const { page, button, card, fill, path, read, saved } = await openEditor(context, {
    "a.yaml": STEPS,
  });
  const change = (from, to) => writeFileSync(path("a.yaml"), read("a.yaml").replace(from, to));
  await card("1").click();
  change("two", "second");
  await expect.poll(() => card("2").innerText()).toContain("second");

  await fill("instruction", "first");
  change("three", "third");
  await button("Compare").click();
  await button("Keep both changes").click();
  expect(await saved("a.yaml")).toMatch(/first[^]*second[^]*third/);

  // With the page deaf to the change, the save itself finds it.
  let hearAgain;
  await new Promise<void>(
    (isDeaf) =>
      void page.route("**/api/revision*", (route) => {
        if (hearAgain) return route.continue();
        hearAgain = () => route.continue();
        isDeaf();
      }),
  );
  await fill("instruction", "mine");
  change("first", "theirs");
  await page.keyboard.press("Control+s");
  await expect
    .poll(() => page.locator(".diff").innerText())
    .toMatch(/- +instruction: theirs\n\+ +instruction: mine/);
  expect(await button("Keep both changes").count()).toBe(0);
  change("theirs", "theirs again");
  await button("Overwrite with mine").click();
  await expect.poll(() => page.locator(".diff").innerText()).toContain("theirs again");
  expect(read("a.yaml")).toContain("theirs again");

  await button("Take the disk’s").click();
  await expect.poll(() => card("1").innerText()).toContain("theirs again");
  await button("Undo").click();
  // The user's text is back, and so is the question.
  await button("Compare").click();
  await button("Overwrite with mine").click();
  await button("Saved").waitFor();
  expect(await saved("a.yaml")).toContain("mine");

  await hearAgain();
  rmSync(path("a.yaml"));
  await button("Decide").click();
  await button("Write it back").click();
  await button("Saved").waitFor();
  expect(read("a.yaml")).toContain("mine");

  await page.locator(".form").getByLabel("instruction", { exact: true }).fill("half typed");
  change("mine", "newer");
  await button("Compare").waitFor();
  await page.keyboard.press("Control+s");
  await expect.poll(() => page.locator(".diff").innerText()).toMatch(/-.*newer\n\+.*half typed/);

  rmSync(path("a.yaml"));
  await button("Discard it").click();
  await page.getByText("No program is open").waitFor();
  await button("Saved").waitFor();
});

test.for(["elsewhere.yaml", "module.yaml"])(
  "problems stay current while %s is half typed",
  async (broken, context) => {
    const { page, button, card, cursorTo, fill, saved } = await openEditor(context, {
      "a.yaml": workflow([{ task: { instruction: "{{topik}}" } }, { call: { module: "module.yaml" } }], {
        parameters: { topic: "tides" },
      }),
      "module.yaml": STEPS,
      "elsewhere.yaml": STEPS,
    });
    await card("1").click();
    await button("Fix", "Form").waitFor();
    await button(broken, "Programs").click();
    await cursorTo("two");
    await page.keyboard.type(": [");
    await page.getByText("last good graph").waitFor();
    await button("a.yaml", "Programs").click();
    await card("1").click();
    await fill("instruction", "Write on {{topik}}");
    await page.getByRole("region", { name: "Problems" }).getByText("topik").waitFor();
    await page.locator(".cm-lintRange", { hasText: "topik" }).waitFor();
    await button("Fix", "Form").click();
    expect(await saved("a.yaml")).toContain("Write on {{topic}}");
  },
);

test("an empty folder offers a new program, in either language", async (context) => {
  const { page, button, card, path, problems, read } = await openEditor(context, {
    "taken.yaml": "colour: blue\n",
  });
  const create = async (name, language) => {
    await page.getByLabel("File name").fill(name);
    await page.getByLabel("Language").selectOption(language);
    await button("Create").click();
  };
  await page.getByText("No program is open").waitFor();
  await button("New program").last().click();
  await create("taken", "workflow");
  await page.getByText("exists already").waitFor();
  await create("sub/", "workflow");
  await page.getByText("Give a name such as").waitFor();
  expect(existsSync(path("sub"))).toBe(false);
  await create("flows/review", "workflow");
  await card("1").waitFor();
  await expect.poll(problems).toBe("No problems");
  expect([read("taken.yaml"), read("flows/review.yaml")]).toEqual([
    "colour: blue\n",
    expect.stringMatching(/^name: review\n/),
  ]);

  await button("New program").click();
  await create("bot.yml", "chatbot");
  await card("main.steps.1").waitFor();
  await expect.poll(problems).toBe("No problems");
});

test("a file that cannot be drawn or read says why", async (context) => {
  const { page, button, path, problems } = await openEditor(context, { "a.yaml": "goal: [\n" });
  await page.getByText("Nothing to draw yet").waitFor();
  await expect.poll(problems).toMatch(/not valid YAML/);
  writeFileSync(path("b.yaml"), Buffer.from("name: b\ngoal: caf\xe9\n", "latin1"));
  await button("b.yaml", "Programs").click();
  await page.getByText("This file cannot be opened").waitFor();
  expect(await page.locator(".empty").innerText()).toContain("b.yaml is not UTF-8");
});

test("unsaved text outlives a change of file, and the page warns before it is lost", async (context) => {
  const { page, button, card, fill, stop } = await openOwnEditor(context, {
    "a.yaml": STEPS,
    "b.yaml": STEPS,
  });
  await card("1").click();
  await fill("instruction", "edited");
  await button("b.yaml", "Programs").click();
  await expect.poll(() => card("1").innerText()).toContain("one");
  await button("a.yaml unsaved", "Programs").click();
  await expect.poll(() => card("1").innerText()).toContain("edited");

  await stop();
  await page.getByText("server has stopped").waitFor();
  // A new server on the same port has a new token.
  await page.route("**/api/**", (route) =>
    route.fulfill({ status: 401, json: { detail: "No bearer token" } }),
  );
  await page.getByText("was started again, and works only at the new address").waitFor();
  const [dialog] = await Promise.all([
    page.waitForEvent("dialog"),
    page.evaluate(() => void setTimeout(() => location.reload())),
  ]);
  expect(dialog.type()).toBe("beforeunload");
  await dialog.dismiss();
});

test("a file that cannot be saved holds up no other, and has the last word", async (context) => {
  const { page, button, card, fill, read } = await openEditor(context, { "a.yaml": STEPS, "b.yaml": STEPS });
  await page.route("**/api/file*", (route) =>
    route.request().postDataJSON()?.file === "a.yaml"
      ? route.fulfill({ status: 500, json: { detail: "a.yaml is read-only" } })
      : route.continue(),
  );
  await card("1").click();
  await fill("instruction", "edited");
  await button("b.yaml", "Programs").click();
  await expect.poll(() => card("1").innerText()).toContain("one");
  await card("1").click();
  await fill("instruction", "edited");
  await page.keyboard.press("Control+s");
  await page.getByText("a.yaml is read-only").waitFor();
  expect([read("a.yaml"), read("b.yaml")]).toEqual([STEPS, expect.stringContaining("edited")]);
});

test("the theme is the system's until one is picked", async (context) => {
  const { page, button, settled } = await openEditor(context, { "a.yaml": STEPS }, { colorScheme: "dark" });
  const isDark = async () => {
    await settled();
    const colour = await page
      .locator(".react-flow")
      .evaluate((element) => getComputedStyle(element).backgroundColor);
    return Number(/\d+/.exec(colour)) < 128;
  };
  expect(await isDark()).toBe(true);
  await button("Use the light theme").click();
  await expect.poll(isDark).toBe(false);
  await page.reload();
  expect(await isDark()).toBe(false);
});
