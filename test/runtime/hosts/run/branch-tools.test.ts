import { expect, test } from "vitest";
import { needs } from "../../../support/processes.js";
import { fanOut, runner, tool } from "../../../support/runs.js";
import { site } from "../../../support/services.js";

test("concurrent iterations each browse in a tab of their own", async (context) => {
  needs(context, "bwrap");
  needs(context, "chromium");
  const server = await site(context, ({ path }) => ({
    body: path.endsWith("/more") ? `Inside ${path}` : `<a href="${path}/more" target="_blank">More</a>`,
  }));
  const steps = [
    tool("browser_navigate", { url: `${server.url}/{{item}}`, som: false }),
    tool("browser_action", { action_id: "1" }, { save_as: "page" }),
    { set_variable: { name: "text", value: "{{page.content_preview}}" } },
  ];
  const run = await runner(context, [fanOut(["a", "b", "c"], steps, { collect: "seen" })], { config: {} });
  const { stdout, stderr } = await run.spexc(["run", "workflow.yaml", "--allow-host", server.host], {
    env: run.server.env,
  });
  expect(JSON.parse(stdout), stderr).toEqual(["Inside /a/more", "Inside /b/more", "Inside /c/more"]);
});

test("parallel branches each have a terminal, unless one was opened before them", async (context) => {
  needs(context, "bwrap");
  const branch = (name) => ({
    if: {
      condition: "go",
      then: [tool("term_send", { text: `echo ${name}-$WHO` }), tool("term_read", {}, { save_as: name })],
    },
  });
  const steps = [
    { parallel: [branch("one"), branch("two")] },
    { return: ["{{one.output}}", "{{two.output}}"] },
  ];
  const rest = { config: {}, parameters: { go: true, one: { output: "" }, two: { output: "" } } };
  const words = ({ result }) => result.map((text) => text.match(/^(one|two)-\w*$/gm));
  const run = await runner(context, steps, rest);
  expect(words(await run.start())).toEqual([["one-"], ["two-"]]);
  await run.edit([tool("term_send", { text: "WHO=me" }), ...steps], rest);
  expect(words(await run.start([], { runDir: "other" }))[1]).toContain("two-me");
});
