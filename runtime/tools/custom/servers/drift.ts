import {
  isList,
  isLongInteger,
  isMap,
  literally,
  lookUp,
  type Value,
  type ValueMap,
} from "../../../core/index.js";
import type { LockedTool } from "../definitions.js";

/** One way in which a server's tool differs from the lock file's. */
export interface Drift {
  readonly tool: string;
  /** Completes a sentence that starts with the tool's name. */
  readonly change: string;
  /** Whether a call that was checked against the lock file may now go wrong. */
  readonly breaks: boolean;
}

type Change = readonly [change: string, breaks: boolean];

/** The run is safe only as long as the tools that are `reliedOn` return no untrusted text. */
export function driftBetween(
  locked: readonly LockedTool[],
  live: readonly LockedTool[],
  reliedOn: readonly string[] = [],
): Drift[] {
  const [before, after] = [byName(locked), byName(live)];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((tool) =>
    changesOf(before.get(tool), after.get(tool), reliedOn.includes(tool)).map(([change, breaks]) => ({
      tool,
      change,
      breaks,
    })),
  );
}

export function describeDrift(drift: readonly Drift[]): string {
  return drift.map(({ tool, change }) => `\n  \`${tool}\` ${change}`).join("");
}

/** Deep equality, except that the lock files of 0.1.0 hold long integers rounded, and mask more values as `${NAME}`. */
export function isAsLocked(locked: Value | undefined, live: Value | undefined): boolean {
  if (isList(locked) && isList(live))
    return locked.length === live.length && locked.every((item, index) => isAsLocked(item, live[index]));
  if (isMap(locked) && isMap(live))
    return Object.keys({ ...locked, ...live }).every((key) =>
      isAsLocked(lookUp(locked, key), lookUp(live, key)),
    );
  if (typeof locked === "string" && typeof live === "string" && locked.includes("${"))
    return new RegExp(
      `^${locked
        .split(/\$\{\w+\}/)
        .map(literally)
        .join("\\S+")}$`,
    ).test(live);
  return locked === live || (isLongInteger(live) && locked === Number(live));
}

function changesOf(
  before: LockedTool | undefined,
  after: LockedTool | undefined,
  isReliedOn: boolean,
): Change[] {
  if (!before) return [["is new", false]];
  if (!after) return [["is gone", true]];
  const [wasRepeatable, isRepeatable] = [before, after].map(
    (tool) => tool.readOnlyHint || tool.idempotentHint,
  );
  const wasRequired = requiredIn(before.inputSchema);
  const breaking = [
    ...requiredIn(after.inputSchema)
      .filter((name) => !wasRequired.includes(name))
      .map((name) => `now needs the argument \`${name}\``),
    ...lostFields(before.inputSchema, after.inputSchema, "argument"),
    ...lostFields(before.outputSchema, after.outputSchema, "result field"),
    ...(wasRepeatable && !isRepeatable ? ["is no longer safe to repeat"] : []),
    ...(before.readOnlyHint && !after.readOnlyHint ? ["is no longer read-only"] : []),
    ...(isReliedOn && after.openWorldHint
      ? ["now returns untrusted text, which could decide a call that has no guard"]
      : []),
  ];
  if (breaking.length > 0) return breaking.map((change) => [change, true]);
  const keys = [
    "description",
    "inputSchema",
    "outputSchema",
    "readOnlyHint",
    "idempotentHint",
    "openWorldHint",
  ] as const;
  return keys.filter((key) => !isAsLocked(before[key], after[key])).map((key) => [`has a new ${key}`, false]);
}

function lostFields(before: ValueMap | undefined, after: ValueMap | undefined, noun: string): string[] {
  const fields = fieldsOf(after);
  return [...fieldsOf(before)].flatMap(([name, schema]) => {
    if (!fields.has(name)) return [`has lost the ${noun} \`${name}\``];
    const [was, is] = [schema, fields.get(name)].map((each) => (isMap(each) ? each["type"] : undefined));
    return typeof was === "string" && typeof is === "string" && was !== is
      ? [`has changed the ${noun} \`${name}\` from ${was} to ${is}`]
      : [];
  });
}

function fieldsOf(schema: ValueMap | undefined): Map<string, Value> {
  const properties = schema?.["properties"];
  return new Map(isMap(properties) ? Object.entries(properties) : []);
}

function requiredIn({ required }: ValueMap): string[] {
  return isList(required) ? required.filter((name) => typeof name === "string") : [];
}

function byName(tools: readonly LockedTool[]): Map<string, LockedTool> {
  return new Map(tools.map((tool) => [tool.name, tool]));
}
