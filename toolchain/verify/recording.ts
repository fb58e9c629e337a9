import { refinementOf } from "../../compiler/3-ir/json-schema.js";
import type { Step } from "../../compiler/3-ir/step.js";
import type { SchemaCall } from "../../compiler/3-ir/type-kinds/kind.js";
import { kindOf, holds, type Type } from "../../compiler/3-ir/types.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import { scheduled } from "../../compiler/5-optimize/scheduled.js";
import {
  ATTACHING,
  DEFAULTS,
  isList,
  isMap,
  isoDate,
  isoDateTime,
  literalOrText,
  mapWith,
  none,
  nullable,
  obtain,
  readTyped,
  recursive,
  refined,
  union,
  ValueError,
  z,
  type Schema,
  type Value,
} from "../../runtime/core/index.js";
import type { EffectEntry, EntryOf, History } from "../../runtime/journal/index.js";
import { comparePositions, plainPath, stepsAt } from "./positions.js";

/** A journal in the form that `Spexc.Journal` reads. */
export interface Recording {
  readonly entries: readonly Entry[];
  readonly inputs: Readonly<Record<string, Value>>;
  readonly isDone: boolean;
  readonly hasGaps: boolean;
  readonly size: number;
}

interface Entry {
  readonly kind: "request" | "tool" | "module" | "answer";
  readonly path: string;
  readonly tool?: string;
  readonly values?: readonly Value[];
  readonly isOptional?: boolean;
  /** In the journal, and the step that it belongs to. Lean ignores both. */
  readonly line: number;
  readonly step?: () => Step | undefined;
}

export function recordingOf({ effects, calls, end, setup }: History, analysis: Analysis): Recording {
  const { entry } = analysis.program;
  const isDone = end?.status === "done";
  const byStep = new Map<string, EffectEntry[]>();
  const failed = new Set<string>();
  for (const effect of effects.values()) {
    if (effect.kind === "failure") failed.add(plainPath(effect.step));
    // Reading an attached path is no call of the model's.
    else if (!/^(toolbox|now|child)$/.test(effect.kind) && !effect.turn.startsWith(ATTACHING))
      obtain(byStep, effect.step, () => []).push(effect);
  }

  const placed = new Map<string, Entry>();
  const calledAfter = new Set<string>();
  for (const [position, { line }] of calls) {
    const [, turn, caller] = /^((.*)\.tool\.\d+)\.\d+$/.exec(position) ?? [];
    if (turn === undefined || caller === undefined || !byStep.has(caller)) continue;
    placed.set(position, { kind: "module", path: plainPath(caller), line });
    calledAfter.add(turn);
  }
  for (const [position, own] of byStep) {
    const path = plainPath(position);
    const steps = stepsAt(entry.body, path);
    const common = { path, step: () => steps[0] };
    const turns = own.toSorted((a, b) => comparePositions(a.turn, b.turn));
    for (const { line, turn, ...effect } of turns) {
      // A request that was sent again, as after a network error, counts once.
      const key = `${position}.tool.${turn.replace(/\.[a-z].*/, "")}`;
      if (effect.kind === "model") placed.set(key, { ...common, line, kind: "request" });
      if (effect.kind === "tool")
        placed.set(key, { ...common, line, kind: "tool", tool: effect.request.name });
    }
    const last = turns.at(-1);
    const line = last?.line ?? 0;
    // A call of a tool or module can end a model step, and the step's value is then not a reply.
    const endsInCall =
      turns[0]?.kind === "model" &&
      (last?.kind !== "model" || calledAfter.has(`${position}.tool.${last.turn}`));
    const values = last && !endsInCall ? answersIn(last, steps) : undefined;
    const isOptional =
      !isDone || path.split(".").some((_, index, parts) => failed.has(parts.slice(0, index + 1).join(".")));
    placed.set(`${position}.answer`, { ...common, line, kind: "answer", values, isOptional });
  }

  const entries = [...placed].toSorted(([a], [b]) => comparePositions(a, b)).map(([, each]) => each);
  // An input that had to be converted is left open.
  const inputs = entry.parameters.flatMap(({ variable: { name }, type }) => {
    const value = Object.hasOwn(setup.inputs, name) ? setup.inputs[name] : undefined;
    return value !== undefined && holds(type, value) ? [[name, value] as const] : [];
  });
  const seen = [
    ...entries.flatMap(({ path }) => [path.length, ...(path.match(/\d+/g) ?? []).map(Number)]),
    longestListIn([...entries.flatMap(({ values = [] }) => values), setup.inputs]),
  ];
  const size = seen.reduce((max, each) => Math.max(max, each), DEFAULTS.maxIterations) + 1;
  const hasGaps = !isDone && scheduled(analysis) !== analysis;
  return { entries, inputs: Object.fromEntries(inputs), isDone, hasGaps, size };
}

/** What the step's value may have been: none if it failed, and `undefined` if the journal does not show it. */
function answersIn(effect: EffectEntry, steps: readonly Step[]): Value[] | undefined {
  if (effect.kind === "tool") return "error" in effect.result ? [] : [effect.result.value];
  // A typed answer is converted, and a payload may lose its nulls.
  if (effect.kind === "input" && !effect.request.schema)
    return effect.result?.trim() ? [effect.result.trim()] : undefined;
  return effect.kind === "model" ? repliesIn(effect, steps) : undefined;
}

function repliesIn({ result: { message } }: EntryOf<"model">, steps: readonly Step[]): Value[] {
  const reply = message.text;
  return steps.flatMap((step) => {
    try {
      if (step.kind !== "model" || !step.output) return [literalOrText(reply)];
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Every declared type is one of values.
      return [readTyped(schemaOf(step.output.type), reply) as Value];
    } catch (error) {
      if (error instanceof ValueError) return [];
      throw error;
    }
  });
}

function schemaOf(type: Type, isOptional: boolean = false): Schema {
  if (isOptional) return z.optional(schemaOf(type));
  const [schema, refinement] = [shapeSchema(kindOf(type).schemaCall(type)), refinementOf(type)];
  return refinement ? refined(schema, refinement) : schema;
}

function shapeSchema(call: SchemaCall): Schema {
  if (call.name === "isoDate" || call.name === "isoDateTime") return { isoDate, isoDateTime }[call.name]();
  if ("parts" in call) {
    const [first = z.value(), ...others] = call.parts.map((part) =>
      part.kind === "null" ? none() : schemaOf(part),
    );
    return call.name === "union"
      ? union(first, ...others)
      : call.name === "mapWith"
        ? mapWith(first)
        : nullable(first);
  }
  if (call.name === "recursive") return recursive(call.typeName, () => schemaOf(call.target()));
  if (call.name === "enum") return z.enum(call.values);
  if (call.name === "array") return z.array(schemaOf(call.item));
  if (call.name !== "object") return z[call.name]();
  const fields = [...call.fields].map(([name, field]) => [name, schemaOf(field.type, field.isOptional)]);
  return z.object(Object.fromEntries(fields));
}

function longestListIn(value: Value): number {
  if (!isList(value) && !isMap(value)) return 0;
  const items: Value[] = Object.values(value);
  return items.reduce((max: number, item) => Math.max(max, longestListIn(item)), items.length);
}
