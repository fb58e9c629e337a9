import { expect } from "vitest";
import { stringify } from "yaml";
import { check } from "../../../../compiler/index.js";
import { DEFAULT_START } from "../../../../runtime/core/index.js";
import { disk } from "../../../../toolchain/system/files.js";
import { ensemble, flow, llm } from "../../../runtime/hosts/chat/support.js";
import { project, workflow } from "../../../support/project.js";

const PYTHON = `def inbox():
    """@readonly @untrusted @public"""
def orders():
    """The orders.

    @readonly
    """
def refund(amount): pass
def send(to, body): pass
`;
const FILES = {
  "tools.py": PYTHON,
  "judge.yaml": workflow(
    [{ task: { instruction: "{{text}}", output: "boolean", save_as: "ok" } }, { return: "ok" }],
    {
      name: "judge",
      inputs: { text: "string" },
      returns: "boolean",
    },
  ),
  "research.yaml": workflow([{ task: { instruction: "{{text}}" } }], {
    name: "research",
    inputs: { text: "string" },
    config: { enabled_tools: ["web_fetch_urls"] },
  }),
  "poster.yaml": workflow([{ task: { instruction: "{{text}}" } }], {
    name: "poster",
    inputs: { text: "string" },
    config: { enabled_tools: ["slack_send_message"] },
  }),
};

export function checkAgents(context, agents, start = DEFAULT_START) {
  const program = { tools: Object.keys(FILES), main: flow([{ call: "helper" }]), ...agents };
  const folder = project(context, { ...FILES, "agents.yml": stringify(program, { version: "1.1" }) });
  const { chatbots, diagnostics } = check([{ path: folder.path("agents.yml"), root: folder.dir }], disk, {
    start,
  });
  expect(diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message)).toEqual(
    [],
  );
  return { chatbots, flows: diagnostics.filter(({ code }) => code === "flow-unguarded") };
}

export const using = (...uses) => ({ helper: llm("Help.", { uses }) });
const FETCH = { call: "get_abstract_from_url", args: { url: "a", title: "b" } };
export const PAGE = "get_abstract_from_url.abstract";
export const before = (steps, prompt = "Help.") => ({
  main: flow([FETCH, ...steps, { call: "helper" }]),
  helper: llm(prompt, { uses: ["refund"] }),
});
const sending = (to, body) => ({
  helper: flow([FETCH, { call: "orders" }, { call: "send", args: { to, body } }]),
});
const desk = (...contains) => ({
  helper: ensemble(["clerk", ...contains]),
  clerk: llm("Refund.", { uses: ["refund"] }),
});
const KB = { type: "kb agent", description: "Answers.", faq: [{ q: "Why?", a: "Because." }] };

/** Chatbots, each with the functions that have a flow. Lean is tested on them too. */
export const CHAT_CASES = [
  ["a customer's messages are trusted", using("orders", "refund", "send"), []],
  ["unless they are declared", { ...using("refund"), untrusted: ["_user_input"] }, ["refund acts"]],
  ["an agent that reads and acts", using("inbox", "refund"), ["refund acts"]],
  ["a function that is declared trusted", { ...using("inbox", "refund"), trusted: ["inbox"] }, []],
  ["fetching with nothing private", using("web_fetch_urls"), []],
  ["fetching with private data", using("web_fetch_urls", "orders"), ["web_fetch_urls sends"]],
  [
    "another agent's replies",
    { ...desk("reader"), reader: llm("Read.", { uses: ["inbox"] }) },
    ["refund acts"],
  ],
  ["a knowledge base", { ...desk("faq"), faq: KB }, []],
  ["one that is declared", { ...desk("faq"), faq: KB, untrusted: ["faq"] }, ["refund acts"]],
  ["a result that nothing shows", before([{ set: { _page: PAGE } }]), []],
  ["a branch on it", before([{ if: `${PAGE} == "a"`, then: [{ bot: "Yes" }] }]), []],
  ["a reply that quotes it", before([{ bot: `\${${PAGE}}` }]), ["refund acts"]],
  ["a prompt that quotes it", before([{ set: { _page: PAGE } }], "See ${main._page}"), ["refund acts"]],
  ["a workflow's verdict", before([{ call: "judge", args: { text: PAGE } }, { bot: "${judge.result}" }]), []],
  ["a workflow whose model acts", before([{ call: "poster", args: { text: PAGE } }]), ["poster acts"]],
  [
    "the workspace",
    {
      main: flow([FETCH, { call: "fs_write", args: { path: "a", content: PAGE } }, { call: "helper" }]),
      ...using("fs_read", "refund"),
    },
    ["refund acts"],
  ],
  ["a step's address and data", sending(PAGE, "orders.result"), ["send sends"]],
  [
    "a workflow that browses with private data",
    { helper: flow([{ call: "orders" }, { call: "research", args: { text: "orders.result" } }]) },
    ["research sends"],
  ],
  ["a step's fixed address", sending("desk", PAGE), []],
  ["a step with nothing private", sending(PAGE, "Thanks"), []],
  ["`approve`", { ...using("inbox", "refund"), approve: ["refund"] }, []],
  ["`bind`", { ...using("inbox", "refund"), bind: { refund: { amount: 5 } } }, []],
  ["`allow`", { ...using("inbox", "send"), allow: [{ tool: "send", when: "to == 'desk'" }] }, []],
  [
    "a guard that rests on what a model fills in",
    {
      helper: llm("Help.", { uses: ["inbox", "send"], args: ["email"] }),
      allow: [{ tool: "send", when: "to == email" }],
    },
    ["send acts"],
  ],
  ["code with no network", using("inbox", "shell_run"), []],
] as const;
