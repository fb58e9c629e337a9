import { parse, stringify } from "yaml";
import { checkFiles } from "../../../support/memory.js";
import { chooser, generateProgram } from "../../../support/programs.js";

/** A workflow with the untrusted input `mail`, the private input `secret`, and two that are neither. */
export function entry(steps: string, config = "", top = "") {
  return `name: main
goal: Pass
inputs: { mail: string, secret: string, home: string, contacts: "string[]" } # spexc-ignore: parameter-unused
untrusted: [mail]
private: [secret]
config: { ${config} }
${top}
workflow:${steps}
`;
}

export function module(steps: string, top = "inputs: { text: string }") {
  return `name: helper\ngoal: Help\n${top}\nworkflow:${steps}\n`;
}

/** A model step with no tools. */
export const read = (text, more = "") => `task: { instruction: "Read ${text}", enabled_tools: [], ${more} }`;
/** A model step that can post. */
export const act = (text, more = "") =>
  `task: { instruction: "Do ${text}", enabled_tools: [slack_send_message], ${more} }`;
/** A step that sends the private input to an address. */
export const leak = (address, more = "") =>
  `tool: { name: slack_send_message, arguments: { channel: "${address}", text: "{{secret}}" }, ${more} }`;
export const write = (path, text) =>
  `tool: { name: fs_write, arguments: { path: "${path}", content: "${text}" } }`;
export const load = (path) => `tool: { name: fs_read, arguments: { path: "${path}" }, save_as: loaded }`;

export function flowsIn(files) {
  const checked = checkFiles(files);
  if (checked.found.some(({ severity }) => severity === "error")) throw new Error(checked.report);
  return { ...checked, flows: checked.found.filter(({ code }) => code === "flow-unguarded") };
}

/** A generated program in which one prompt reads an untrusted input, and every model step has these tools. */
export function withMail(seed, tools) {
  const { files } = generateProgram(seed, { hasBatches: seed % 3 === 0 });
  const reader = chooser(seed).pick(files["workflow.yaml"].match(/#\d+ /g));
  const changed = Object.entries<string>(files).map(([path, text]) => {
    const file = { ...parse(text.replace(reader, `${reader}{{mail}} `)), config: { enabled_tools: tools } };
    const top = path === "workflow.yaml" && { inputs: { mail: "string" }, untrusted: ["mail"] };
    return [path, stringify({ ...file, ...top }, { lineWidth: 0 })];
  });
  return checkFiles(Object.fromEntries(changed));
}
