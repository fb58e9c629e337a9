import { describe, lookUp } from "../../../runtime/core/index.js";
import { entriesIn, type YamlMap, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import { didYouMean, nearest, suggest } from "../../diagnostics/suggest.js";
import { STEPS } from "./schema.js";
import type { Scope } from "./scope.js";

export type Keyword = keyof typeof STEPS;

const KEYWORDS = Object.keys(STEPS).filter(isKeyword);
const OTHER_SPELLINGS: Readonly<Record<string, Keyword>> = { elif: "else if", goto: "next", say: "bot" };

/** A step with the key that says what it does. */
export interface StepHead {
  readonly keyword: Keyword;
  readonly key: YamlScalar;
  readonly node: YamlMap;
}

/** A misspelt keyword is taken as the one that was meant. Reading the step's keys reports it. */
export function headOf(item: YamlNode): StepHead | undefined {
  if (item.kind === "scalar" && item.text === "user")
    return { keyword: "user", key: item, node: { kind: "map", span: item.span, value: {}, entries: [] } };
  if (item.kind !== "map") return undefined;
  const keys = item.entries.map(({ key }) => key);
  const key = keys.find(({ text }) => isKeyword(text)) ?? keys.find(({ text }) => keywordFor(text));
  const keyword = key && keywordFor(key.text);
  return key && keyword && { keyword, key, node: item };
}

function keywordFor(written: string): Keyword | undefined {
  if (["else", "then", "args", "tries"].includes(written)) return undefined;
  if (isKeyword(written)) return written;
  return lookUp(OTHER_SPELLINGS, written) ?? nearest(written, KEYWORDS);
}

function isKeyword(name: string): name is Keyword {
  return Object.hasOwn(STEPS, name);
}

/** The step with its keyword spelt right, and without the keywords of other steps. */
export function spelledOut({ report }: Scope, { keyword, key: own, node }: StepHead): YamlMap {
  const entries = node.entries.flatMap((entry) => {
    const { key } = entry;
    if (key === own && key.text !== keyword) {
      report("step-unknown", key.span, `There is no step \`${key.text}\`.`, didYouMean(keyword));
      return [{ ...entry, key: { ...key, text: keyword } }];
    }
    if (key === own || !isKeyword(key.text)) return [entry];
    report("key-unknown", key.span, `A step does one thing, and this one has \`${keyword}\` already.`, {
      help: `Start a new step with \`- ${key.text}\`.`,
    });
    return [];
  });
  return { ...node, entries };
}

export function reportUnknown({ report }: Scope, item: YamlNode): undefined {
  const word = item.kind === "scalar" ? item : entriesIn(item)[0]?.key;
  if (!word?.text) report("step-unknown", item.span, `A step cannot be ${describe(item.value)}.`);
  else if (word.text === "else" || word.text === "then") {
    report("else-misplaced", word.span, `\`${word.text}\` is not a step of its own.`, {
      help: "Remove the `-`, so that it is a key of the `if` or `else if` above.",
    });
  } else if (word.text === "begin" || word.text === "end") {
    report("step-unknown", word.span, `\`${word.text}\` can stand only directly in the \`steps\` of a flow.`);
  } else if (isKeyword(word.text)) {
    const example = word.text === "return" ? "success" : "...";
    report("value-invalid", word.span, `\`${word.text}\` needs a value.`, {
      help: `Write \`${word.text}: ${example}\`.`,
    });
  } else
    report("step-unknown", word.span, `There is no step \`${word.text}\`.`, suggest(word.text, KEYWORDS));
  return undefined;
}
