import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { readFields } from "../../../compiler/1-parse/fields.js";
import type { Sources } from "../../../compiler/1-parse/sources.js";
import { entriesIn, itemsOf, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import type { Report } from "../../../compiler/diagnostics/diagnostic.js";
import { asText } from "../../../runtime/core/index.js";
import { SANDBOX_KINDS } from "../../../runtime/sandbox/sandbox.js";
import { DECIMAL_MARKS } from "../../../runtime/tables/numbers.js";
import { writtenValueOf } from "../../testing/values.js";
import { floorIn, isScorerFile, MODES, type Plan } from "../flags.js";
import { SETTINGS } from "./schema.js";

export const SETTINGS_ENDING = /\.eval\.ya?ml$/i;
const GATES = ["fail_under", "baseline"];

/** Paths are written from the file's folder, and returned from the current one. */
export function readSettings(sources: Sources, path: string, report: Report): Plan | undefined {
  sources.accept(path);
  const root = sources.parse(path, report);
  if (!root) return undefined;
  const top = entriesIn(root)[0]?.key.span ?? root.span;
  const keys = readFields(root, SETTINGS, { name: "an evaluation's settings", span: top }, report);
  for (const { key, node } of entriesIn(root))
    if (GATES.includes(key.text) && node.value === null)
      report("value-invalid", key.span, `\`${key.text}\` is empty, so this gate would not apply.`, {
        help: "Give it a value, or remove the key.",
      });

  const beside = (written: string): string => relative("", resolve(dirname(path), written)) || ".";
  const pathIn = (node: YamlNode | undefined): string | undefined => node && beside(textOf(node));
  const existing = (node: YamlNode): string => {
    const [written, found] = [textOf(node), beside(textOf(node))];
    if (!existsSync(found)) sources.expectFile(resolve(found), { text: written, span: node.span }, report);
    return found;
  };
  const stem = basename(path).replace(SETTINGS_ENDING, "");
  const file = keys.program
    ? existing(keys.program)
    : [`${stem}.yaml`, `${stem}.yml`].map(beside).find(existsSync);
  if (file === undefined)
    return void report("file-unreadable", top, `There is no workflow \`${stem}.yaml\` to evaluate.`, {
      help: "Put x.eval.yaml beside x.yaml, or give the workflow's path as `program`.",
    });

  const flags: Plan["flags"] = {
    input: pairsOf(keys.input, (node) => [textOf(node)]),
    fixed: {
      inputs: Object.fromEntries(
        entriesIn(keys.param).map(({ key, node }) => [key.text, writtenValueOf(node)]),
      ),
      folder: dirname(path),
    },
    where: pairsOf(keys.where, textsOf),
    expected: keys.expected?.text,
    id: keys.id?.text,
    decimal: DECIMAL_MARKS.find((mark) => mark === keys.decimal?.text),
    reader: keys.reader && existing(keys.reader),
    limit: numberOf(keys.limit),
    scorer: keys.scorer && (isScorerFile(keys.scorer.text) ? existing(keys.scorer) : keys.scorer.text),
    fields: isOn(keys.fields),
    field: keys.field?.text,
    ignoreCase: isOn(keys.ignore_case),
    tolerance: keys.tolerance?.text,
    rubric: keys.rubric && existing(keys.rubric),
    scale: numberOf(keys.scale),
    judgeModel: keys.judge_model?.text,
    command: keys.command?.text,
    scorerMount: keys.scorer_mount && textsOf(keys.scorer_mount).map(beside),
    failUnder: keys.fail_under && floorIn(keys.fail_under.text),
    baseline: pathIn(keys.baseline),
    mode:
      keys.mode && [...new Set(textsOf(keys.mode))].flatMap((name) => MODES.filter((mode) => mode === name)),
    model: keys.model && [...new Set(textsOf(keys.model))],
    temperature: keys.temperature?.text,
    replies: keys.replies && existing(keys.replies),
    concurrency: numberOf(keys.concurrency),
    batch: isOn(keys.batch),
    budgetUsd: keys.budget_usd?.text,
    budgetTokens: keys.budget_tokens?.text,
    budgetCalls: keys.budget_calls?.text,
    image: keys.image?.text,
    sandbox: SANDBOX_KINDS.find((kind) => kind === keys.sandbox?.text),
    mount: keys.mount && textsOf(keys.mount).map(beside),
    allowNetwork: isOn(keys.allow_network),
    allowHost: keys.allow_host && textsOf(keys.allow_host),
    out: pathIn(keys.out) ?? beside(join(".spexc", "evals", stem)),
  };
  return { file, paths: itemsOf(keys.data).map(existing), flags };
}

function textOf(node: YamlNode): string {
  return asText(writtenValueOf(node));
}

function textsOf(node: YamlNode): string[] {
  return itemsOf(node).map(textOf);
}

function numberOf(node: YamlNode | undefined): number | undefined {
  return node && Number(node.value);
}

function isOn(node: YamlNode | undefined): true | undefined {
  return node?.value === true || undefined;
}

function pairsOf(map: YamlNode | undefined, valuesOf: (node: YamlNode) => string[]): string[] | undefined {
  return (
    map && entriesIn(map).flatMap(({ key, node }) => valuesOf(node).map((value) => `${key.text}=${value}`))
  );
}
