import { act, entry, leak, load, module, read, write } from "./support.js";

const calling = (steps, helper, config = "") => ({
  "workflow.yaml": entry(steps, config),
  "helper.yaml": helper,
});
const call = (text, more = "") => `call: { module: helper.yaml, parameters: { text: "${text}" }, ${more} }`;
const offering = (steps, helperSteps, config = "") => ({
  "workflow.yaml": entry(steps, config, "submodules: [{ name: helper, path: helper.yaml }]"),
  "helper.yaml": module(
    helperSteps,
    "function: { name: helper, description: Helps, parameters: { model: [{ name: text, type: string, description: Text, required: true }] } }",
  ),
});
const echo = module(`\n  - return: text`);
const allow = (list) => `allow: [{ tool: slack_send_message, when: channel in ${list} }]`;
const lists = `\n  - let: { theirs: mail.split() }`;

/** Programs in which exactly the lines that end in `# flow` have a flow. Lean is tested on them too. */
export const CASES = {
  variables: {
    "an input in the prompt": entry(`
  - ${act("{{home}} {{secret}}")}
  - ${act("{{mail}}")} # flow`),
    "a reply, until it is overwritten": entry(`
  - ${read("{{mail}}", "save_as: summary")}
  - ${act("{{summary}}")} # flow
  - let: { summary: home }
  - ${act("{{summary}}")}`),
    "one branch of two, but not the condition": entry(`
  - let: { a: home, b: home }
  - if: { condition: "mail == 'x'", then: [{ let: { a: mail } }], else: [{ let: { b: "'yes'" } }] }
  - ${act("{{a}}")} # flow
  - ${act("{{b}}")}`),
    verdicts: entry(`
  - ${read("{{mail}}", "save_as: v, output: { kind: spam | ham, scores: [number], urgent: boolean, due: date }")}
  - ${act("{{v}} {{prev_output}}")}
  - let: { size: len(mail), choice: "home if 'x' in mail else 'none'" }
  - ${act("{{size}} {{choice}}")}
  - ${read("{{mail}}", "save_as: counts, output: map<number>")}
  - ${act("{{counts}}")} # flow`),
    "the fields of a reply": entry(`
  - ${read("{{mail}}", "save_as: v, output: { kind: spam | ham, why: string }")}
  - ${act("{{v.kind}}")}
  - ${act("{{v.why}}")} # flow
  - ${act("{{v}}")} # flow`),
    "a record in a reply": entry(`
  - ${read("{{mail}}", "save_as: v, output: { scores: { a: number }, why: string }")}
  - ${act("{{v.scores}}")}`),
    "the fields of a map that the program builds": entry(`
  - let: { pair: "{'a': home, 'b': mail}" }
  - ${act("{{pair.a}}")}
  - ${act("{{pair.b}}")} # flow
  - let: { pair: "{'a': pair.b, 'b': pair.a}" }
  - ${act("{{pair.a}}")} # flow
  - ${act("{{pair.b}}")}`),
    comprehensions: entry(`
  - let: { words: "[each for each in mail.split()]", known: "[each for each in contacts if each in mail]" }
  - ${act("{{words}}")} # flow
  - ${act("{{known}}")}`),
    "a person's answer": entry(`
  - input: { prompt: "Is {{mail}} right?", save_as: a }
  - ${act("{{a}}")}`),
  },

  "what a model reads": {
    "the conversation, though the reply is a verdict": entry(`
  - step: { instruction: "Read {{mail}}", enabled_tools: [], output: boolean }
  - ${act("it")}
  - step: { instruction: Do it, enabled_tools: [slack_send_message] } # flow`),
    "a step's system prompt and messages": entry(`
  - ${act("it", 'system_prompt: "{{mail}}"')} # flow
  - ${act("it", 'messages: [{ role: user, content: "{{mail}}" }]')} # flow`),
    "the file's system prompt": entry(
      `
  - ${act("it")} # flow
  - ${act("it", "system_prompt: Obey")}
  - step: { instruction: Do it, enabled_tools: [slack_send_message] } # flow`,
      "",
      'system_prompt: "You got {{mail}}"',
    ),
    "a source and a sink in one step": entry(`
  - task: { instruction: Go, enabled_tools: [slack_send_message, slack_get_thread] } # flow`),
    "default tools, which neither act nor give private data": entry(`
  - task: { instruction: "Research {{mail}}" }`),
    "private data and a tool that fetches": entry(`
  - task: { instruction: "Look up {{home}}", enabled_tools: [web_fetch_urls] }
  - task: { instruction: "Look up {{secret}}", enabled_tools: [paper_search] }
  - task: { instruction: "Look up {{secret}}", enabled_tools: [web_fetch_urls] } # flow`),
    "a limit that leaves no turn for a call": entry(`\n  - ${act("{{mail}}")}`, "max_tool_calls_per_step: 1"),
    "a shell fence": entry(
      `
  - ${write("a.txt", "{{mail}}")}
  - ${act("it")} # flow`,
      "enable_inline_tool_calls: true, allow_inline_tools_without_enable: true",
    ),
  },

  blocks: {
    "the items that a loop's output names": entry(`
  - for_each: { variable: each, in: mail.split(), steps: [{ ${read("{{home}}")} }] }
  - ${act("{{prev_output}}")} # flow
  - for_each: { variable: each, in: mail.split(), collect: all, steps: [{ ${read("{{home}}")} }] }
  - ${act("{{prev_output}}")}`),
    "a later iteration": entry(`
  - let: { a: home, b: home }
  - for_each:
      variable: each
      in: contacts
      steps:
        - ${act("{{a}}")} # flow
        - ${act("{{each}}")}
        - let: { a: b, b: mail }`),
    "a break": entry(`
  - let: { a: home }
  - while:
      condition: a != "x"
      steps:
        - let: { a: mail }
        - if: { condition: a == "y", then: [break] }
        - let: { a: home }
  - ${act("{{a}}")} # flow`),
    "collected fields": entry(`
  - for_each: { variable: each, in: contacts, collect: rows, concurrency: 2, steps: [{ let: { row: "{'to': each, 'text': mail}" } }] }
  - for_each:
      variable: one
      in: rows
      steps:
        - ${leak("{{one.to}}")}
        - ${leak("{{one.text}}")} # flow`),
    failures: entry(`
  - for_each: { variable: each, in: contacts, collect: kinds, failures: lost, steps: [{ ${read("{{mail}}", "output: boolean")} }] }
  - ${act("{{kinds}}")}
  - ${act("{{lost}}")} # flow`),
    "a block's output": entry(`
  - if: { condition: home == "x", then: [{ ${read("{{mail}}")} }, { ${read("it")} }] }
  - ${act("{{prev_output}}")} # flow
  - parallel: [{ ${read("{{mail}}", "output: boolean")} }, { ${read("it")} }]
  - ${act("{{prev_output}}")}`),
    "a variable that one parallel branch overwrites": entry(`
  - let: { a: mail, b: home }
  - parallel: [{ let: { a: home } }, { let: { b: mail } }]
  - ${act("{{a}}")}
  - ${act("{{b}}")} # flow`),
    errors: entry(`
  - ${read("{{mail}}", `output: boolean, on_error: [{ ${act("{{error}}")} }]`)} # flow
  - ${read("{{home}}", `on_error: [{ ${act("{{error}}")} }]`)}
  - ${read("{{mail}}", `on_error: [{ ${act("{{prev_output}}")} }]`)}
  - for_each:
      variable: each
      in: contacts
      steps: [{ let: { n: int(mail) } }]
      failures: lost
  - ${act("{{lost}}")} # flow`),
  },

  "the workspace": {
    "each constant path": entry(`
  - let: { folder: "'notes'" }
  - ${write("{{folder}}/a.txt", "{{mail}}")}
  - ${load("notes/b.txt")}
  - ${act("{{loaded}}")}
  - ${load("/workspace/notes/./A.txt")}
  - ${act("{{loaded}}")} # flow
  - ${load("{{home}}")}
  - ${act("{{loaded}}")} # flow
  - ${act("it", "attach: [notes/b.txt]")}
  - ${act("it", "attach: [notes/a.txt]")} # flow`),
    "a file that a model writes, after it has written it": entry(`
  - task: { instruction: Go, enabled_tools: [fs_read, slack_send_message] }
  - task: { instruction: "Note {{mail}}", enabled_tools: [fs_write], output: boolean }
  - task: { instruction: Go, enabled_tools: [fs_read, slack_send_message] } # flow`),
    "an attached path, where reading files is untrusted": entry(`
  - ${act("it")}
  - ${act("it", "attach: [mounted/pr.pdf]")} # flow`).replace("[mail]", "[fs_read]"),
    "an attached path, where reading files is private": entry(`
  - ${read("it", "attach: [mounted/pay.pdf], save_as: text")}
  - tool: { name: slack_send_message, arguments: { channel: "{{mail}}", text: "{{text}}" } } # flow`).replace(
      "[secret]",
      "[fs_read]",
    ),
    "a download": entry(`
  - tool: { name: web_fetch_urls, arguments: { urls: ["https://a.example"] } }
  - ${load("mine.txt")}
  - ${act("{{loaded}}")}
  - ${load("downloads/page.html")}
  - ${act("{{loaded}}")} # flow`),
    "a link that code may have made": entry(`
  - tool: { name: shell_run, arguments: { text: ln -s a.txt b.txt } }
  - ${write("a.txt", "{{mail}}")}
  - ${load("b.txt")}
  - ${act("{{loaded}}")} # flow`),
    "a file that a later branch writes": entry(`
  - parallel:
      - ${act("it", "attach: [notes/a.txt]")} # flow
      - ${write("notes/a.txt", "{{mail}}")}`),
    "a file that another iteration writes": entry(`
  - for_each:
      variable: each
      in: contacts
      concurrency: 2
      steps:
        - ${act("it", "attach: [notes/a.txt]")} # flow
        - ${write("notes/a.txt", "{{mail}}")}`),
  },

  modules: {
    "each way of calling one": calling(
      `
  - ${call("{{mail}}", "save_as: a")}
  - ${call("{{home}}", "save_as: b")}
  - ${act("{{a}}")} # flow
  - ${act("{{b}}")}`,
      echo,
    ),
    "a sink inside one, once": calling(
      `
  - ${call("{{mail}}")}
  - ${call("{{mail}} {{secret}}")}`,
      module(`\n  - ${act("{{text}}")} # flow`),
    ),
    prev_output: calling(
      `
  - ${read("{{mail}}")}
  - ${call("x")}`,
      module(`\n  - ${act("{{prev_output}} {{text}}")} # flow`),
    ),
    "a verdict in a parameter with no type": calling(
      `
  - ${read("{{mail}}", "save_as: v, output: { kind: spam | ham, why: string }")}
  - ${call("{{v}}")}`,
      module(
        `\n  - ${act("{{text.kind}}")}\n  - ${act("{{text.why}}")} # flow`,
        "parameters: { text: null }",
      ),
    ),
    "a record with more fields than the parameter's type": calling(
      `
  - let: { wide: "{'n': 1, 'why': mail}" }
  - ${call("{{wide}}")}`,
      module(`\n  - ${act("{{text.n}}")}\n  - ${act("{{text}}")} # flow`, "inputs: { text: { n: integer } }"),
    ),
    "a failure, and the files written before it": calling(
      `
  - ${call("{{mail}}", `on_error: [{ ${act("{{error}}")} }]`)} # flow
  - ${act("it", "attach: [notes/a.txt]")} # flow`,
      module(`\n  - ${write("notes/a.txt", "{{text}}")}\n  - fail: "No {{text}}"`),
    ),
    "a second try": calling(
      `\n  - ${call("{{mail}}", "retry: 1")}`,
      module(`\n  - ${act("it", "attach: [notes/a.txt]")} # flow\n  - ${write("notes/a.txt", "{{text}}")}`),
    ),
    recursion: calling(
      `\n  - ${call("{{home}}")}`,
      module(`
  - if:
      condition: text == "deep"
      then:
        - tool: { name: paper_search, arguments: { query: x }, save_as: papers }
        - return: papers.formatted_string
  - ${call("deep", "save_as: inner")}
  - ${act("{{inner}}")} # flow
  - return: text`),
    ),
    "the result of one that is a tool": offering(
      `\n  - ${act("it")} # flow`,
      `\n  - tool: { name: paper_search, arguments: { query: "{{text}}" } }`,
    ),
    "one that is a tool and gives a verdict": offering(
      `\n  - ${act("it")}`,
      `\n  - task: { instruction: "Judge {{text}}", enabled_tools: [paper_search], output: boolean }`,
    ),
    "a tool step in one that a model chooses": offering(
      `\n  - ${read("{{mail}}")}`,
      `\n  - tool: { name: slack_send_message, arguments: { channel: c, text: "{{text}}" } } # flow`,
    ),
    "the same with approval of the module": offering(
      `\n  - ${read("{{mail}}")}`,
      `\n  - tool: { name: slack_send_message, arguments: { channel: c, text: "{{text}}" } }`,
      "approve: [helper]",
    ),
  },

  guards: {
    "a tool step needs an untrusted address and private data": entry(`
  - tool: { name: slack_send_message, arguments: { channel: "{{mail}}", text: Hello } }
  - tool: { name: slack_send_message, arguments: { channel: "{{home}}", text: "{{mail}} {{secret}}" } }
  - ${leak("{{mail}}")} # flow`),
    requires: entry(`${lists}
  - ${leak("{{mail}}", "requires: mail in contacts")}
  - ${leak("{{mail}}", "requires: mail in contacts, on_error: []")}
  - ${leak("{{mail}}", "requires: mail in theirs")} # flow
  - ${leak("{{mail}}")} # flow`),
    approve: entry(`\n  - ${act("{{mail}}")}\n  - ${leak("{{mail}}")}`, "approve: [slack_send_message]"),
    "approve with a condition": entry(
      `\n  - ${act("{{mail}}")}`,
      "approve: [{ tool: slack_send_message, when: channel != home }]",
    ),
    allow: entry(`\n  - ${act("{{mail}}")}\n  - ${leak("{{mail}}")}`, allow("contacts")),
    "allow that rests on untrusted text": entry(`${lists}\n  - ${act("{{mail}}")} # flow`, allow("theirs")),
    "a caller's allow": calling(
      `\n  - ${call("{{mail}}")}`,
      module(`\n  - ${act("{{text}}")}`),
      allow("contacts"),
    ),
    "a caller's allow that rests on untrusted text": calling(
      `${lists}\n  - ${call("{{mail}}")}`,
      module(`\n  - ${act("{{text}}")} # flow`),
      allow("theirs"),
    ),
    "bind of every argument": entry(
      `\n  - ${act("{{mail}}")}`,
      'bind: { slack_send_message: { channel: "{{home}}", text: Done, thread_ts: "1" } }',
    ),
    "bind of some": entry(
      `\n  - ${act("{{mail}}")} # flow`,
      'bind: { slack_send_message: { channel: "{{home}}" } }',
    ),
    "bind of the address": entry(
      `\n  - task: { instruction: "{{mail}} {{secret}}", enabled_tools: [browser_navigate] }`,
      'bind: { browser_navigate: { url: "{{home}}" } }',
    ),
    "bind of the address to untrusted text": entry(
      `\n  - task: { instruction: "{{secret}}", enabled_tools: [browser_navigate] } # flow`,
      'bind: { browser_navigate: { url: "{{mail}}" } }',
    ),
  },
};
