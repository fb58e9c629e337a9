import { FUNCTION_NAMES, METHOD_NAMES } from "../../compiler/2-lower/agentspex/functions.js";
import { toJson } from "../../runtime/core/index.js";
import { TOOL_SIGNATURES, type ToolSignature } from "../../runtime/tools/signatures.js";

const COMMON_TOOLS = [
  "fs_read",
  "fs_write",
  "fs_list",
  "table_read",
  "table_write",
  "search_documents",
  "firecrawl_search",
  "web_fetch_and_parse_urls",
  "http_request",
  "extract_text_from_file",
  "paper_search",
  "execute_python_code",
  "shell_run",
] as const satisfies (keyof typeof TOOL_SIGNATURES)[];

function signatureOf(name: (typeof COMMON_TOOLS)[number]): string {
  const { parameters, returns }: ToolSignature = TOOL_SIGNATURES[name];
  return `- ${name} ${toJson(parameters)} gives ${toJson(returns ?? "any")}`.replaceAll('"', "");
}

/** What a model is told of the language. It leaves out what needs a second file. */
export const GUIDE = `You write workflows in AgentSPEX, a YAML language. Reply with one whole file in a yaml code fence, and nothing else.

A file has \`name\` (one word), \`goal\`, \`config\`, \`inputs\` (names and types), perhaps \`parameters\` (names and defaults), and \`workflow\`, a list of steps:

- task: {name, instruction, output, save_as, enabled_tools, ensures, retry} asks a model. With \`output\`, the reply has that type.
  \`attach: [doc]\` gives it images, PDFs or documents: inputs of the type \`file\` or \`"file[]"\`, or paths in the workspace. A file has a \`name\`.
  \`examples: [{variable: value, expected: reply}]\` shows it sample answers; a row has every variable that the instruction reads. \`messages: history\` sends a list of {role, content} first.
  It can have its own \`model\`, \`temperature\`, \`max_tokens\`, \`reasoning_effort\` or \`model_kwargs\`.
  In a loop, start an instruction with what every round shares, such as a document, so that it is cached.
- step: the same, but all of a file's \`step\`s share one conversation.
- tool: {name, arguments, save_as} calls a tool with no model. Prefer it when the call is known.
- call: {module, parameters, save_as, isolated} runs another file. With \`isolated: true\` it gets its own copy of the workspace, and only its result comes back.
- input: {prompt, save_as, default, output, timeout, on_timeout} asks the user.
- wait: 3d (also s, m, h, w), or wait: {until: "{{due}}"}, or wait: {event, output, save_as, timeout, on_timeout: [steps]} for an event that another system sends. A wait may last weeks.
- let: {variable: expression, ...} sets variables in order. Each value is a Python expression with bare names, so text has quotes of its own: \`label: "f'{total:,.2f} EUR'"\`.
- if: {condition, then, else}
- switch: {variable, cases: {value: [steps]}, default}
- for_each: {variable, in, steps, limit, concurrency, collect}. \`collect\` names the list of what each round's last step gives.
  With \`failures: rejected\` the loop continues after an item fails, and that list gets {item, index, error}.
  \`batch: true\` sends the model calls of all items as one batch at OpenAI or Anthropic: half the price, but up to 24 hours. Calls that mostly read the cache are made at once.
- while: {condition, steps, max_iterations}
- parallel: [steps]
- return: a variable's name, a template or a map. break, continue, and fail: message.

Text reads variables as {{name}} or {{name.field}}, and needs quotes if it starts with one. A condition is Python, with bare names. Set a variable on every path before it is read, and read every input.
In a prompt, {{#items}}- {{title}}{{/items}} repeats for each item of a list, or once for a true value; {{.}} is the item, and {{^items}}...{{/items}} is for an empty or false one.
Types are string, number, integer, boolean, date, datetime, "string[]", [type], map<type>, low | high, string | null and {field: type}. A range and a description may follow, in quotes between braces: {score: "integer 1..5, How clear it is"}.
Expressions have comprehensions, f-strings, \`[*a, *b]\`, \`{**a, **b}\`, \`row.field\`, \`issued.year\`, \`issued + timedelta(days=30)\` and \`(end - start).days\`. \`group_by(rows, key=lambda row: row.vendor)\` gives a map of lists.
The only functions are: ${FUNCTION_NAMES.join(" ")}. The only methods are: ${METHOD_NAMES.join(" ")}.
\`triggers: [{schedule: "0 9 * * 1-5", timezone: Europe/Oslo}]\` at the top starts runs at those times, if the job asks for that. Each input then needs a default. The trigger \`{webhook: {input: order, signature: github, secret: "\${HOOK_SECRET}"}}\` (also stripe, standard-webhooks) gives a signed request's body to one input, as untrusted text.
\`untrusted: [ticket]\` at the top lists the inputs that a third party wrote, and \`private: [customers]\` those that none may see. Read untrusted text in a task with no tools that act.
\`config\` can guard calls: \`approve: [shell_run, {tool: fs_remove, when: recursive}]\` waits for a person, \`allow: [{tool: fs_write, when: path.endswith('.md')}]\` refuses that tool's other calls, and \`bind: {fs_write: {path: "{{report}}"}}\` sets an argument in the model's place. \`when\` reads the call's arguments and variables, whose names must differ.
Name each task. Bound each loop. List in \`config.enabled_tools\` just the tools that the job needs, and leave the model unset unless the job names one (a list gives fallbacks). Write no other file, module, function or server.

Tools, where ? marks what is optional:
${COMMON_TOOLS.map(signatureOf).join("\n")}

An example:

\`\`\`yaml
name: digest
goal: Write a digest of the notes that matter
config:
  enabled_tools: [fs_write]
inputs:
  notes: "string[]"
workflow:
  - for_each:
      variable: note
      in: notes
      limit: 50
      collect: ratings
      steps:
        - task:
            name: rate
            instruction: "Rate this note from 1 to 10, and sum it up: {{note}}"
            output: { score: integer, summary: string }
            enabled_tools: []
  - let:
      best: "[r.summary for r in ratings if r.score > 7]"
  - if:
      condition: len(best) == 0
      then:
        - return: Nothing matters today.
  - task:
      name: write
      instruction: "Write a short digest from these points: {{best}}"
      enabled_tools: []
      save_as: digest
  - tool:
      name: fs_write
      arguments: { path: digest.md, content: "{{digest}}" }
  - return: digest
\`\`\``;
