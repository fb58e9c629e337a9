import type { YamlNode, YamlScalar } from "../../1-parse/yaml.js";
import { apply, literal, type Expression, type MapEntry } from "../../3-ir/expression.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { envText } from "./text.js";

// What `config.budget` and `config.sandbox` share: a run has one of each, and a value may come from the environment.

export interface Reader {
  readonly expected: string;
  readonly isNumber: boolean;
  /** Nothing for a value that is not as expected. */
  read(field: YamlScalar): string | number | undefined;
}

/** A module's limit gives way to its entry file's. With none there, the run would have no limit at all. */
export function reportInModule(key: string, { span }: YamlNode, isOverruled: boolean, report: Report): void {
  report(
    isOverruled ? "key-ineffective" : "limit-unenforced",
    span,
    `A module's \`${key}\` has no effect when another file calls it.`,
    {
      help: isOverruled
        ? `A run has one ${key}, which is its entry file's.`
        : `Give the entry file a \`${key}\`, which holds for the whole run.`,
    },
  );
}

export function lowerSettings(
  { span }: YamlNode,
  fields: Readonly<Record<string, YamlScalar | undefined>>,
  readers: Readonly<Record<string, Reader>>,
  report: Report,
): Expression {
  const entries = Object.entries(readers).flatMap(([name, reader]): MapEntry[] => {
    const field = fields[name];
    if (!field) return [];
    const key = literal(name, field.span);
    const written = envText(field);
    if (written.kind !== "literal")
      return [{ key, value: reader.isNumber ? apply("asNumber", [written], field.span) : written }];
    const value = reader.read(field);
    if (value !== undefined) return [{ key, value: literal(value, field.span) }];
    report(
      "value-invalid",
      field.span,
      `\`${name}\` must be ${reader.expected}, but this is \`${field.text}\`.`,
    );
    return [];
  });
  return { kind: "map", entries, span };
}

export function numberReader(
  expected: string,
  parse: (value: string | number) => number | undefined,
  fits: (value: number) => boolean,
): Reader {
  return {
    expected,
    isNumber: true,
    read({ value }) {
      const number = typeof value === "string" || typeof value === "number" ? parse(value) : undefined;
      return number !== undefined && fits(number) ? number : undefined;
    },
  };
}

export function textReader(expected: string, form: RegExp): Reader {
  return { expected, isNumber: false, read: ({ text }) => (form.test(text) ? text : undefined) };
}
