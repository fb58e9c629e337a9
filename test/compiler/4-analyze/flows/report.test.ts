import { expect, test } from "vitest";
import { formatDiagnostics } from "../../../../compiler/index.js";
import { applyEdits, fixesAt } from "../../../../toolchain/ide/index.js";
import { editing } from "../../../toolchain/ide/support.js";
import { act, entry, flowsIn, leak, load, module, read, write } from "./support.js";

const ACROSS_FILES = {
  "workflow.yaml": entry(`
  - call: { module: helper.yaml, parameters: { text: "{{mail}}" }, save_as: first }
  - tool: { name: slack_get_thread, arguments: { channel: c, thread_ts: "1" }, save_as: thread }
  - call: { module: helper.yaml, parameters: { text: "{{thread}}" }, save_as: second }
  - ${write("note.txt", "{{second}}")}
  - ${load("note.txt")}
  - ${act("{{loaded}}")}`),
  "helper.yaml": module(
    `\n  - ${read("{{text}}", "save_as: summary")}\n  - return: summary`,
    "inputs: { text: any }",
  ),
};

const stepsOf = ({ related }) => related.map(({ file, line, message }) => `${file}:${line} ${message}`);

test("the path goes through the call that brought the text, and not through another of the same module", () => {
  expect(flowsIn(ACROSS_FILES).flows.map(stepsOf)).toMatchInlineSnapshot(`
    [
      [
        "workflow.yaml:10 1. \`slack_get_thread\` gives untrusted text: it returns what third parties wrote",
        "workflow.yaml:10 2. it is saved in \`thread\`",
        "workflow.yaml:11 3. it is passed to the module as \`text\`",
        "helper.yaml:5 4. the model reads it",
        "helper.yaml:5 5. the reply is saved in \`summary\`",
        "helper.yaml:6 6. the module returns it",
        "workflow.yaml:11 7. it comes back from the module",
        "workflow.yaml:11 8. it is saved in \`second\`",
        "workflow.yaml:12 9. it is given to \`fs_write\`",
        "workflow.yaml:12 10. it is written to \`note.txt\`",
        "workflow.yaml:13 11. \`fs_read\` reads \`note.txt\`",
        "workflow.yaml:13 12. it is saved in \`loaded\`",
        "workflow.yaml:14 13. the model reads it",
        "workflow.yaml:14 14. the model can call \`slack_send_message\`",
      ],
    ]
  `);
});

test("a warning names the private data, and a guard that does not count", () => {
  const { report } = flowsIn(
    entry(`\n  - let: { theirs: mail.split() }\n  - ${leak("{{mail}}", "requires: mail in theirs")}`),
  );
  expect(report).toMatchInlineSnapshot(`
    "warning[flow-unguarded]: Untrusted text can decide where \`slack_send_message\` sends private data.
      --> workflow.yaml:10:19
       |
    10 |   - tool: { name: slack_send_message, arguments: { channel: "{{mail}}", text: "{{secret}}" }, requires: mail in theirs }
       |                   ^^^^^^^^^^^^^^^^^^
       |
     3 | inputs: { mail: string, secret: string, home: string, contacts: "string[]" } # spexc-ignore: parameter-unused
       |           ---- 1. the input \`mail\` is untrusted
       |
    10 |   - tool: { name: slack_send_message, arguments: { channel: "{{mail}}", text: "{{secret}}" }, requires: mail in theirs }
       |                                                                ---- 2. it decides where \`slack_send_message\` sends
       |
     3 | inputs: { mail: string, secret: string, home: string, contacts: "string[]" } # spexc-ignore: parameter-unused
       |                         ------ the input \`secret\` is private
       |
    10 |   - tool: { name: slack_send_message, arguments: { channel: "{{mail}}", text: "{{secret}}" }, requires: mail in theirs }
       |                                                                                                                 ------ this guards nothing, since it can come from \`mail\`
       = help: Hand on only a verdict (an \`output\` of enums, truth values and numbers); check the address in a \`requires\`; say which calls to \`allow\`; or list \`slack_send_message\` under \`approve\`.
    "
  `);
});

test("each format has the path", () => {
  const { diagnostics, flows } = flowsIn(ACROSS_FILES);
  const own = diagnostics.filter(({ code }) => code === "flow-unguarded");
  const as = (format) => formatDiagnostics(own, format, { base: "/project" });
  const [{ locations }] = JSON.parse(as("sarif")).runs[0].results[0].codeFlows[0].threadFlows;
  const inSarif = locations.map(
    ({ location: { message, physicalLocation: at } }) =>
      `${at.artifactLocation.uri}:${at.region.startLine} ${message.text}`,
  );
  expect(inSarif).toEqual(stepsOf(flows[0]));
  const [annotation] = as("github").split("\n");
  for (const { file, line, message } of flows[0].related)
    expect(annotation).toContain(`%0A${message} (${file}:${line})`);
  expect(as("pretty").match(/(?<=::: )[\w.]+/g)).toEqual(["helper.yaml", "workflow.yaml"]);
});

/** The titles of the fixes, each of which is applied and must end the warning. */
function fixesFor(files) {
  const { workspace, place } = editing(files);
  const flows = () =>
    workspace
      .diagnostics(place.path)
      .filter(({ code, severity }) => code === "flow-unguarded" || severity === "error");
  const [{ span }] = flows();
  const fixes = fixesAt(workspace, span);
  for (const { edit } of fixes) expect(workspace.withTexts(applyEdits([edit]), flows)).toEqual([]);
  return fixes.map(({ title }) => title);
}

test("the fixes of a call that a model chooses", () => {
  const steps = `
  - let: { channel: home, text: "'Done'", thread_ts: "'1'" }
  - ${read("{{mail}}", "save_as: summary")}
  - task:
      instruction: Do {{summary}}
      enabled_tools:
        - fs_read
        - slack_send_message`;
  expect(fixesFor(entry(steps, "approve: [fs_remove]"))).toEqual([
    "Do not offer `slack_send_message` in this step",
    "Have the step on line 10 answer only true or false",
    "Bind `channel`, `text`, `thread_ts` of `slack_send_message`",
    "Ask a person before each call of `slack_send_message`",
    "Silence `flow-unguarded` here",
  ]);
});

test("the tools that a step has by default get one warning", () => {
  const file = entry(`\n  - task: { instruction: "Look up {{secret}}" }`);
  expect(flowsIn(file).flows.map(({ message, help }) => [message, help])).toMatchInlineSnapshot(`
    [
      [
        "Untrusted text can decide where \`web_fetch_urls\` sends private data. The same holds for \`web_fetch_and_parse_urls\`, \`browser_navigate\`, \`browser_action\`, \`browser_type\`, \`browser_key\`.",
        "List the tools that this step needs under \`enabled_tools\`.",
      ],
    ]
  `);
  expect(fixesFor(file)).toEqual([
    "Do not offer `web_fetch_urls` or any built-in tool in this step",
    "Silence `flow-unguarded` here",
  ]);
});

test("the fixes of a tool step", () => {
  expect(fixesFor(entry(`\n  - ${leak("{{mail}}")}`))).toEqual([
    "Allow `slack_send_message` only when `channel in contacts`",
    "Ask a person before each call of `slack_send_message`",
    "Silence `flow-unguarded` here",
  ]);
});

test("a fix that would leave the flow, or break the program, is not offered", () => {
  const steps = `
  - let: { channel: home, contacts: mail.split() }
  - ${read("{{mail}}", "save_as: summary")}
  - ${act("{{summary.title}}")}`;
  expect(fixesFor(entry(steps).replace(/config.*/, ""))).toEqual([
    "Do not offer `slack_send_message` in this step",
    "Ask a person before each call of `slack_send_message`",
    "Silence `flow-unguarded` here",
  ]);
});
