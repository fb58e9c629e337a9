import { basename } from "node:path";
import { readFields, type Fields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import type { Sources } from "../../compiler/1-parse/sources.js";
import { entriesIn, entryOf, itemsOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import { pathBeside } from "./reading.js";
import { TEST_FILE, type SETUP } from "./schema.js";

/** A test file, as far as it can be read without its program. */
export interface Suite {
  readonly program: string;
  readonly defaults?: YamlNode;
  /** `span` is that of the test's name. */
  readonly tests: { name: string; span: Span; node: YamlNode }[];
}

export function readSuite(sources: Sources, path: string, report: Report): Suite | undefined {
  sources.accept(path);
  const root = sources.parse(path, report);
  if (!root) return undefined;
  const top = entriesIn(root)[0]?.key.span ?? root.span;
  const fields = readFields(root, TEST_FILE, { name: "a test file", span: top }, report);
  const stem = path.replace(/\.test\.ya?ml$/i, "");
  const choices = fields.program ? [pathBeside(fields.program)] : [`${stem}.yaml`, `${stem}.yml`];
  const program = choices.find((each) => sources.open(each));
  if (program === undefined) {
    const name = fields.program?.text ?? `${basename(stem)}.yaml`;
    return void report(
      "test-invalid",
      fields.program?.span ?? top,
      `There is no program \`${name}\` to test.`,
      (fields.program && sources.spellings.correction(name, pathBeside(fields.program))) ?? {
        help: "Put x.test.yaml beside x.yaml, or give the program's path as `program`.",
      },
    );
  }
  const tests: Suite["tests"] = [];
  for (const node of itemsOf(fields.tests)) {
    const given = entryOf(node, "name")?.node;
    const name = given?.kind === "scalar" ? given.text : "";
    const span = given?.span ?? node.span;
    const earlier = tests.find((each) => each.name === name && name !== "");
    if (earlier)
      report("test-invalid", span, "Two tests have this name.", {
        related: [{ span: earlier.span, message: "the other one" }],
      });
    tests.push({ name, span, node });
  }
  return { program, defaults: fields.defaults, tests };
}

export function defaultsOf<Schema extends typeof SETUP>(
  { defaults }: Suite,
  schema: Schema,
  report: Report,
): Fields<Schema> {
  return defaults ? readFields(defaults, schema, { name: "`defaults`", span: defaults.span }, report) : {};
}
