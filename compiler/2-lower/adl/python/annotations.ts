import { lookUp, type Value, type ValueMap } from "../../../../runtime/core/index.js";
import {
  childrenOf,
  constantIn,
  itemsIn,
  parsePython,
  sourceOf,
  stringIn,
  type SyntaxNode,
} from "../../../1-parse/python.js";
import { objectOf, type PropertySchema } from "../../../3-ir/json-schema.js";
import type { Definition } from "./names.js";

const SCALARS: Readonly<Record<string, string>> = {
  str: "string",
  int: "integer",
  float: "number",
  bool: "boolean",
  None: "null",
};
const LISTS = /^(list|set|frozenset|sequence|iterable|collection)$/i;
const MAPS = /^(dict|mapping|mutablemapping)$/i;
/** A name in any other module is that module's own, whatever it is called. */
const STANDARD_MODULE = /^(t|tp|typing|typing_extensions|builtins|(collections\.)?abc)\./;
/** Aliases and classes may refer to themselves, or to each other many times over. */
const MAX_PARTS = 500;

/** Where an annotation is written. */
type Place = Pick<Definition, "text" | "names">;

/** Reads annotations as JSON Schemas. What it does not know may be anything. */
export class Annotations {
  private parts = 0;

  schemaOf(node: SyntaxNode | null | undefined, place: Place, above: readonly Definition[] = []): ValueMap {
    this.parts += 1;
    if (!node || this.parts > MAX_PARTS) return {};
    const { text, names } = place;
    const inner = (part: SyntaxNode | null | undefined): ValueMap => this.schemaOf(part, place, above);
    const quoted = stringIn(node, text);
    if (quoted !== undefined)
      return this.schemaOf(parsePython(quoted).firstChild?.firstChild, { names, text: quoted }, above);
    if (node.name === "ParenthesizedExpression") return inner(itemsIn(node)[0]);
    if (node.name === "BinaryExpression") return unionOf([node.firstChild, node.lastChild].map(inner));

    const subscript = node.getChild("Subscript");
    const written = sourceOf(subscript ? node.firstChild : node, text);
    const own = names.get(written);
    if (own) return above.includes(own) ? {} : this.defined(own, [...above, own]);
    const name = written.replace(STANDARD_MODULE, "");
    const parts = itemsIn(subscript);
    const scalar = lookUp(SCALARS, name);
    if (scalar) return { type: scalar };
    if (/^tuple$/i.test(name))
      return { type: "array", items: unionOf(parts.filter((part) => part.name !== "Ellipsis").map(inner)) };
    if (LISTS.test(name)) return { type: "array", items: inner(parts[0]) };
    if (MAPS.test(name)) return { type: "object", additionalProperties: parts[1] ? inner(parts[1]) : true };
    if (name === "Optional") return unionOf([inner(parts[0]), { type: "null" }]);
    if (name === "Union") return unionOf(parts.map(inner));
    if (name === "Literal") return choiceOf(parts.map((part) => constantIn(part, text)));
    if (!/^(Annotated|Required|NotRequired|Final)$/.test(name)) return {};
    const description = stringIn(parts[1], text);
    return { ...inner(parts[0]), ...(description && { description }) };
  }

  private defined(definition: Definition, above: readonly Definition[]): ValueMap {
    const { node, text } = definition;
    if (node.name === "FunctionDefinition") return {};
    if (node.name !== "ClassDefinition") return this.schemaOf(node.lastChild, definition, above);
    if (/Enum\b/.test(sourceOf(node.getChild("ArgList"), text)))
      return choiceOf(membersOf(definition).map((member) => constantIn(member.lastChild, text)));
    const fields = [...new Map(this.fieldsOf(definition, above)?.map((each) => [each.name, each])).values()];
    return fields.length === 0 ? {} : objectOf(fields);
  }

  /** Of a `TypedDict`, a dataclass or a Pydantic model, with those that it inherits. Nothing for any other class. */
  private fieldsOf(definition: Definition, above: readonly Definition[]): PropertySchema[] | undefined {
    const { node, text, names } = definition;
    const inherited = itemsIn(node.getChild("ArgList"))
      .flatMap((base) => names.get(sourceOf(base, text)) ?? [])
      .filter((base) => !above.includes(base) && ++this.parts <= MAX_PARTS)
      .flatMap((base) => this.fieldsOf(base, [...above, base]) ?? []);
    const head = text.slice(0, node.getChild("Body")?.from);
    if (inherited.length === 0 && !/\b(TypedDict|BaseModel|dataclass)\b/.test(head)) return undefined;
    const own = membersOf(definition).flatMap((member) => {
      const annotation = childrenOf(member.getChild("TypeDef")).at(-1);
      const written = sourceOf(annotation, text);
      if (!annotation || /\bClassVar\b/.test(written)) return [];
      const given = member.getChild("AssignOp") ? sourceOf(member.lastChild, text) : "";
      const hasDefault = given !== "" && !/^(\w+\.)?field\(\s*(\.\.\.|(?![^]*\bdefault)\w+\s*=)/i.test(given);
      return {
        name: sourceOf(member.firstChild, text),
        schema: this.schemaOf(annotation, definition, above),
        isOptional: /total\s*=\s*False/.test(head)
          ? !/\bRequired\[/.test(written)
          : hasDefault || /\bNotRequired\[/.test(written),
      };
    });
    return [...inherited, ...own];
  }
}

function membersOf({ node, text }: Definition): SyntaxNode[] {
  const members = node.getChild("Body")?.getChildren("AssignStatement") ?? [];
  return members.filter((member) => !/^(_\w+_|model_config)$/.test(sourceOf(member.firstChild, text)));
}

function unionOf(schemas: readonly ValueMap[]): ValueMap {
  const flat = schemas.flatMap((schema): readonly Value[] =>
    Array.isArray(schema["anyOf"]) ? schema["anyOf"] : [schema],
  );
  const distinct = new Map(flat.map((schema) => [JSON.stringify(schema), schema]));
  if (distinct.size === 0 || distinct.has("{}")) return {};
  return distinct.size === 1 ? (schemas[0] ?? {}) : { anyOf: [...distinct.values()] };
}

function choiceOf(written: readonly (Value | undefined)[]): ValueMap {
  const values = written.filter((value) => value !== undefined);
  if (values.length === 0 || values.length < written.length) return {};
  return { ...(values.every((value) => typeof value === "string") && { type: "string" }), enum: values };
}
