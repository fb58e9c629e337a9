/** Tool calls that a model wrote in its text, because the server did not parse them. */
import type { ToolSpec } from "../host.js";
import { obtain } from "../obtain.js";
import { literally } from "../values/patterns.js";
import { fieldSchemas } from "./fit.js";
import { scan, type Found, type Syntax } from "./scan.js";

export interface WrittenCall {
  name: string;
  /** Absent if the call is not to be run: it may be a quotation, or it is in a form that is not read. */
  arguments?: Syntax;
}

const NAME_KEYS = ["name", "tool", "tool_name", "function", "function_name", "action", "recipient_name"];
const ARGUMENT_KEYS = ["arguments", "parameters", "args", "params", "input", "tool_input", "action_input"];
const ENVELOPE_KEYS = ["tool_calls", "tool_call", "function_call", "function"];
const IGNORED_KEYS = new Set(["type", "id", "tool_call_id", "index", "thought"]);

/** What chat templates put before a call, and Markdown around it. */
const OPENER = /<\|?(?:tool_?calls?|function_calls?|python_tag|start_action)\|?>|\[TOOL_(?:CALLS|REQUEST)\]/i;
const PACKAGING = /<\/?\|?\w{1,30}\|?>|\[[A-Z_]{1,30}\]|```\w{0,30}|[\s,;]/g;

/** The forms that are recognised and not run, with `NAME` for the tool. */
const FORMS = [
  String.raw`<(?:function|invoke|tool|tool_call|tool_use)(?:=| name=)["']?NAME`,
  String.raw`(?:<\|?(?:tool_call|tool_name|python_tag|tool_call_begin|tool_call_start)\|?>|<｜tool▁(?:sep|call▁begin)｜>|\[TOOL_CALLS\])\s{0,9}\[?(?:<name>|call:|functions\.)?NAME`,
  String.raw`\bto=functions\.NAME`,
  String.raw`(?:^|\n)Action: NAME\s{1,9}Action Input:`,
  String.raw`(?:^|\n)<NAME(?:>\s{0,20}[<{]| \w{1,40}=)`,
  String.raw`(?:^|\n)\x60{3}NAME\r?\n`,
  // A call in Python's syntax, or a name and JSON, at the start of the reply, of a code block or of the last line.
  String.raw`(?:^\s{0,9}|\x60{3}\w{0,20}\r?\n|\n(?=.{1,9999}\s{0,9}$))\[?(?:print\()?(?:functions\.|default_api\.)?NAME(?:\((?:\s{0,20}\w{1,40}\s?=|["'{)])|:?\s{0,2}\{)`,
  // JSON that is broken or cut short.
  String.raw`["'](?:name|tool)["']:\s{0,9}["']NAME["'],\s{0,20}["'](?:arguments|parameters|args)["']`,
].join("|");

/** A marker and the name of any tool, in JSON or in a template's own syntax. */
const MARKED_CALL = new RegExp(
  String.raw`(?<!\x60)(?:${OPENER.source})\s{0,20}(?:\[?\s{0,20}\{[^]{0,500}?["'](?:tool_)?name["']:\s{0,9}["']|<(?:function|invoke)(?:=| name=)["']?|(?=[\w.-]{1,64}(?:\s{0,9}<arg_key>|\[ARGS\]|[({]|\s{0,9}</tool_call>)))([\w.-]{1,64})`,
  "i",
);

const patterns = new WeakMap<readonly ToolSpec[], RegExp>();

interface Reading {
  calls: WrittenCall[];
  rest: string;
}

/** The calls in a text, and what the text says beside those that can be run. There are none if no tool is offered. */
export function writtenCalls(text: string, tools: readonly ToolSpec[]): Reading {
  const reading = offeredCalls(text, tools);
  if (reading.calls.length > 0 || tools.length === 0 || !OPENER.test(text)) return reading;
  // Only a marker shows a call of some other tool. One in a code block or a JSON string is a quotation.
  const marked = MARKED_CALL.exec(text.replace(/```[^]*?```/g, (block) => " ".repeat(block.length)));
  if (!marked?.[1] || scan(text).found.some(({ start, end }) => start < marked.index && marked.index < end))
    return reading;
  // Providers refuse a history with a dot in a tool's name.
  return { calls: [{ name: marked[1].replaceAll(".", "_") }], rest: text };
}

function offeredCalls(text: string, tools: readonly ToolSpec[]): Reading {
  if (!tools.some(({ name }) => text.includes(name))) return { calls: [], rest: text };
  const { found } = scan(text);
  const inJson = found
    .map((each) => ({ ...each, calls: callsIn(each.syntax, tools) }))
    .filter(({ calls }) => calls.length > 0);
  const pattern = obtain(patterns, tools, () => {
    const names = tools.map(({ name }) => literally(name)).join("|");
    return new RegExp(FORMS.replaceAll("NAME", () => `(${names})(?![\\w-])`));
  });
  // Markers such as `[TOOL_CALLS]` read as lists too.
  const json = found.filter(({ start, end }) => !/^\[\w*\]$/.test(text.slice(start, end)));
  const other = pattern
    .exec(replaced(text, json, "{}"))
    ?.slice(1)
    .find(Boolean);
  const calls = inJson.flatMap((each) => each.calls);
  const name = other ?? calls[0]?.name;
  if (name === undefined) return { calls: [], rest: text };

  // Words may come before a template's own marker. With no marker, any word may make the call a quotation.
  const around = replaced(text, inJson, "");
  const start = Math.max(0, text.slice(0, inJson[0]?.start).search(OPENER));
  const isPlain = other === undefined && around.slice(start).replace(PACKAGING, "") === "";
  return isPlain ? { calls, rest: text.slice(0, start).trim() } : { calls: [{ name }], rest: text };
}

function replaced(text: string, spans: readonly Found[], replacement: string): string {
  const starts = [0, ...spans.map(({ end }) => end)];
  return starts.map((start, index) => text.slice(start, spans[index]?.start)).join(replacement);
}

function callsIn(syntax: Syntax, tools: readonly ToolSpec[]): WrittenCall[] {
  if (syntax.kind === "list") return syntax.items.flatMap((item) => callsIn(item, tools));
  if (syntax.kind !== "map") return [];
  const fields = new Map(
    syntax.entries.filter(([key]) => !IGNORED_KEYS.has(key.body)).map(([key, value]) => [key.body, value]),
  );
  const among = (keys: readonly string[]): Syntax | undefined =>
    keys.map((key) => fields.get(key)).find(Boolean);
  const enclosed = among(ENVELOPE_KEYS);
  if (enclosed && enclosed.kind !== "string") return callsIn(enclosed, tools);
  const [named, given] = [among(NAME_KEYS), among(ARGUMENT_KEYS)];
  const [[firstKey, first] = []] = fields;
  const name = named?.kind === "string" ? named.body.replace(/^functions\./, "") : firstKey;
  const tool = tools.find((each) => each.name === name);
  if (!tool) return [];
  if (named && given) return [{ name: tool.name, ...(fields.size === 2 && { arguments: given }) }];
  // The name alone, the name as a key, or the name among the arguments. Each may also be an answer about the tool.
  const parameters = fieldSchemas(tool.parameters);
  const keys = named
    ? [...fields.keys()].filter((key) => !NAME_KEYS.includes(key))
    : first?.kind === "map" && fields.size === 1
      ? first.entries.map(([key]) => key.body)
      : undefined;
  const isCall =
    keys?.every((key) => Object.hasOwn(parameters, key)) &&
    (keys.length > 0 || Object.keys(parameters).length === 0);
  return isCall ? [{ name: tool.name }] : [];
}
