import { distance } from "fastest-levenshtein";
import * as z from "zod/mini";
import { describe, lookUp, type MapKey } from "../../runtime/core/index.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { didYouMean, nearest, suggest } from "../diagnostics/suggest.js";
import { keepsNull } from "./schema.js";
import type { Named } from "./source.js";
import { entriesIn, type YamlEntry, type YamlNode, type YamlScalar } from "./yaml.js";

type Shape = Readonly<Record<string, z.ZodMiniType>>;

/** The keys that are present, not empty and valid. */
export type Fields<Schema extends { shape: Shape }> = {
  readonly [Key in keyof Schema["shape"]]?: z.output<Schema["shape"][Key]> extends MapKey | undefined
    ? YamlScalar
    : YamlNode;
};

/** What the map is called in messages. A missing key is reported at `span`, or else at the map. */
type Owner = string | (Named & { readonly neighbour?: Neighbour });

/** A map whose keys are easily put into this one. `place` completes "Move it ...". */
interface Neighbour {
  readonly schema: { readonly shape: Shape };
  readonly place: string;
}

/** Checks a map key by key. A misspelt key is read as the one that was meant, so that one mistake causes one error. */
export function readFields<Schema extends { shape: Shape }>(
  node: YamlNode | undefined,
  { shape }: Schema,
  owner: Owner,
  report: Report,
): Fields<Schema> {
  if (!node) return {};
  const {
    name: noun,
    span,
    neighbour,
  } = typeof owner === "string" ? { name: owner, span: node.span } : owner;
  const subject = noun.charAt(0).toUpperCase() + noun.slice(1);
  if (node.kind !== "map" && node.value !== null) {
    reportWrongKind(subject, "a map of keys", node, report);
    return {};
  }

  const given = new Map(entriesIn(node).map((entry) => [entry.key.text, entry]));
  const fields: Record<string, YamlNode> = {};
  for (const entry of entriesIn(node)) {
    const name = Object.hasOwn(shape, entry.key.text)
      ? entry.key.text
      : meantKey(entry, shape, given, noun, neighbour, report);
    const schema = name === undefined ? undefined : lookUp(shape, name);
    if (name === undefined || !schema) continue;
    given.set(name, entry);
    if (isValid(entry, schema, report) && (entry.node.value !== null || keepsNull(schema)))
      fields[name] = entry.node;
  }
  for (const [name, schema] of Object.entries(shape))
    if (schema.def.type === "nonoptional" && !given.has(name))
      report("key-missing", span, `${subject} needs the key \`${name}\`.`, {
        help: `\`${name}\`: ${metaOf(schema)?.description}`,
      });
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Each node has just passed the schema of its key.
  return fields as Fields<Schema>;
}

export function isValid({ key, node }: YamlEntry, schema: z.ZodMiniType, report: Report): boolean {
  const meta = metaOf(schema);
  if (meta?.deprecated) {
    if (node.value)
      report("key-ineffective", key.span, `\`${key.text}\` has no effect here.`, { help: meta.description });
    return false;
  }
  const [issue] = schema.safeParse(node.value).error?.issues ?? [];
  if (!issue) return true;
  const found = node.value === null ? "it is empty" : `this is ${describe(node.value)}`;
  const help =
    /^text\b/.test(issue.message) && node.value !== null
      ? "Put quotes around text that holds `: ` or starts with a bracket."
      : undefined;
  report("value-invalid", node.span, `\`${key.text}\` must be ${issue.message}, but ${found}.`, { help });
  return false;
}

export function reportWrongKind(subject: string, expected: string, node: YamlNode, report: Report): void {
  report("value-invalid", node.span, `${subject} must be ${expected}, but this is ${describe(node.value)}.`);
}

function meantKey(
  { key }: YamlEntry,
  shape: Shape,
  given: ReadonlyMap<string, YamlEntry>,
  owner: string,
  neighbour: Neighbour | undefined,
  report: Report,
): string | undefined {
  // The usual place for anchors that nothing else should read.
  if (key.text.startsWith("x-")) return undefined;
  const message = `\`${key.text}\` is not a key of ${owner}.`;
  if (neighbour && Object.hasOwn(neighbour.schema.shape, key.text)) {
    report("key-unknown", key.span, message, { help: `Move it ${neighbour.place}.` });
    return undefined;
  }
  const choices = Object.keys(shape).filter((name) => !metaOf(shape[name])?.deprecated);
  const free = choices.filter((name) => !given.has(name));
  // A two-letter name is too short for fuzzy matching, so it is matched only with missing required keys.
  const short = free.find(
    (name) =>
      name.length < 3 && shape[name]?.def.type === "nonoptional" && distance(name, key.text) < name.length,
  );
  report("key-unknown", key.span, message, short ? didYouMean(short) : suggest(key.text, choices));
  return short ?? nearest(key.text, free);
}

function metaOf(schema: z.ZodMiniType | undefined): z.core.GlobalMeta | undefined {
  return schema && z.globalRegistry.get(schema);
}
