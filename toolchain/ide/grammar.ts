/** The parts of JSON Schema that the languages' schemas use. */
export interface Schema {
  readonly $ref?: string;
  readonly anyOf?: readonly Schema[];
  readonly allOf?: readonly Schema[];
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly const?: unknown;
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly required?: readonly string[];
  readonly description?: string;
  readonly deprecated?: boolean;
  readonly definitions?: Readonly<Record<string, Schema>>;
}

export interface Key {
  readonly name: string;
  readonly description?: string;
  readonly isRequired: boolean;
  /** It is accepted, and has no effect. */
  readonly isIgnored: boolean;
}

type Steps = readonly (string | number)[];

/** Says what may be written where, from the JSON Schema that `spexc schema` prints. */
export class Grammar {
  constructor(private readonly root: Schema) {}

  /** Where a map may take several forms, as a step does, the keys that it has already tell which. */
  keysAt(steps: Steps, present: readonly string[] = []): Key[] {
    const forms = this.formsAt(steps).filter(({ properties }) => properties);
    const fitting = forms.filter(({ properties = {} }) =>
      present.some((key) => Object.hasOwn(properties, key)),
    );
    return (fitting.length > 0 ? fitting : forms).flatMap(({ properties = {}, required = [] }) =>
      Object.entries(properties).map(([name, schema]) => {
        const parts = this.formsOf(schema);
        return {
          name,
          description: parts.find(({ description }) => description)?.description,
          isRequired: required.includes(name),
          isIgnored: parts.some(({ deprecated }) => deprecated),
        };
      }),
    );
  }

  /** The fixed words that a value may be. */
  wordsAt(steps: Steps): string[] {
    const forms = this.formsAt(steps);
    const has = (type: string): boolean => forms.some((form) => [form.type].flat().includes(type));
    const words = forms
      .flatMap((form) => form.enum ?? [form.const])
      .filter((word) => typeof word === "string");
    // What takes a number too is free text.
    return has("boolean") && !has("number") ? ["true", "false", ...words] : words;
  }

  private formsAt(steps: Steps): Schema[] {
    return steps.reduce(
      (forms: Schema[], step) => forms.flatMap((form) => this.formsOf(childOf(form, step))),
      this.formsOf(this.root),
    );
  }

  private formsOf(schema: Schema | undefined): Schema[] {
    if (!schema) return [];
    const named = this.root.definitions?.[schema.$ref?.split("/").at(-1) ?? ""];
    return [
      schema,
      ...[named, ...(schema.anyOf ?? []), ...(schema.allOf ?? [])].flatMap((each) => this.formsOf(each)),
    ];
  }
}

function childOf(
  { items, properties = {}, additionalProperties: others }: Schema,
  step: string | number,
): Schema | undefined {
  if (typeof step === "number") return items;
  if (Object.hasOwn(properties, step)) return properties[step];
  return typeof others === "object" ? others : undefined;
}
