// oxlint-disable typescript/no-unsafe-class-instance-assignment -- ts-morph's nodes are mixins, which the rule cannot follow.
import type { Node, ParameterDeclaration, Signature, Symbol as TsSymbol, Type } from "ts-morph";
import type { ValueMap } from "../../../runtime/core/index.js";
import type { FunctionTool } from "../../../runtime/tools/custom/definitions.js";
import { keyParameterIn, NO_KEY_PARAMETER } from "../key-tag.js";
import type { Tag } from "../label-tags.js";
import { docOf, isPlainObject, literalOf, mayBeUndefined } from "../typescript/checker.js";
import { providerSafe } from "./tool-table.js";
import { NotJson, SchemaWriter, type Field } from "./type-schema.js";
import { loadMorph } from "../typescript/project.js";

/** Why a function cannot be a tool, and the part of it that is the cause. */
export class BadSignature extends Error {
  constructor(
    readonly node: Node,
    message: string,
  ) {
    super(message);
  }
}

/** The tool that a function's types and doc comment describe. `declaration` is that of the exported name. */
export function toolOf(exportName: string, signature: Signature, declaration: Node): FunctionTool {
  const writer = new SchemaWriter("arguments", declaration);
  const symbol = declaration.getSymbol();
  const own = signature.getDocumentationComments().map((part) => part.getText());
  const tags = tagsOf(signature, declaration).map(({ name }) => name);
  const keyParameter = keyParameterIn(tagsOf(signature, declaration));
  const { fields, parameters, passing } = readParameters(signature, writer, declaration, keyParameter);
  const computedDefaults = fields.flatMap(({ name, isComputed }) => (isComputed ? name : []));
  return {
    spec: {
      name: providerSafe(exportName),
      description: (symbol && docOf(symbol, declaration)) || own.join("").trim(),
      parameters: writer.finish(parameters),
      ...(computedDefaults.length > 0 && { computedDefaults }),
      ...(tags.includes("readonly") && { readOnly: true }),
      ...((tags.includes("readonly") || tags.includes("idempotent")) && { idempotent: true }),
      ...(keyParameter && { keyParameter }),
    },
    returns: attributedTo(declaration, "The result", () => resultOf(signature.getReturnType(), declaration)),
    passing,
    exportName,
  };
}

export function tagsOf(signature: Signature, declaration: Node): Tag[] {
  return [...signature.getJsDocTags(), ...(declaration.getSymbol()?.getJsDocTags() ?? [])].map((tag) => ({
    name: tag.getName(),
    text: tag
      .getText()
      .map((part) => part.text)
      .join(""),
  }));
}

function readParameters(
  signature: Signature,
  writer: SchemaWriter,
  place: Node,
  keyParameter: string | undefined,
): { fields: readonly Field[]; parameters: ValueMap; passing: FunctionTool["passing"] } {
  const all = signature.getParameters().map((symbol) => parameterOf(symbol, place));
  const isKey = ({ name }: Field): boolean => name === keyParameter;
  const data = all.filter(({ isSignal, field }) => !isSignal && !isKey(field));
  const checkKeyAmong = (fields: readonly Field[]): void => {
    const [key, other] = [...all.map(({ field }) => field), ...fields].filter(isKey);
    const type = key?.type.getNonNullableType();
    if (keyParameter !== undefined && (other || !(type?.isString() || type?.isAny())))
      throw new BadSignature(place, NO_KEY_PARAMETER);
  };
  const [only] = data;
  const whole = only?.field.type.getNonNullableType();
  if (only && whole && data.length === 1 && isPlainObject(whole, "arguments") && hasFixedKeys(whole)) {
    const documented = fieldComments(signature);
    const fields = writer.fieldsOf(whole).map((field) => {
      const description = field.description || documented.get(field.name) || "";
      return withDefault({ ...field, description }, only.node);
    });
    checkKeyAmong(fields);
    const given = fields.filter((field) => !isKey(field));
    return {
      fields: given,
      parameters: attributedTo(only.node, "This parameter", () => writer.objectOf(given)),
      passing: all.map(({ isSignal, field }) =>
        isSignal ? "signal" : isKey(field) ? { argument: field.name } : "arguments",
      ),
    };
  }
  checkKeyAmong([]);
  for (const { node, field } of data) {
    if (!loadMorph().Node.isIdentifier(node.getNameNode()))
      throw new BadSignature(node, "This parameter needs a name, by which a caller can pass it.");
    attributedTo(node, `\`${field.name}\``, () =>
      new SchemaWriter("arguments", place).schemaOf(field.type, true),
    );
  }
  const fields = data.map(({ field }) => field);
  return {
    fields,
    parameters: attributedTo(place, "This function", () => writer.objectOf(fields)),
    passing: all.map(({ isSignal, field }) => (isSignal ? "signal" : { argument: field.name })),
  };
}

/** Whether an object's keys are all known, so that they can be the tool's parameters. */
function hasFixedKeys(type: Type): boolean {
  return !type.getStringIndexType() && !type.getNumberIndexType();
}

function parameterOf(
  symbol: TsSymbol,
  place: Node,
): { node: ParameterDeclaration; field: Field; isSignal: boolean } {
  const node = symbol.getValueDeclaration()?.asKind(loadMorph().SyntaxKind.Parameter);
  if (!node || node.isRestParameter())
    throw new BadSignature(
      node ?? place,
      "A tool's parameters are passed by name, so none can be a rest parameter.",
    );
  const type = symbol.getTypeAtLocation(place);
  const field: Field = {
    name: symbol.getName(),
    type,
    isOptional: node.isOptional() || mayBeUndefined(type),
    description: docOf(symbol, place).replace(/^- /, ""),
    ...defaultOf(node.getInitializer()),
  };
  // The checker has no platform types, so the signal is known by the name of its type.
  return { node, field, isSignal: /^AbortSignal( \| undefined)?$/.test(node.getTypeNode()?.getText() ?? "") };
}

/** What `@param options.limit` says, by the field's name. */
function fieldComments(signature: Signature): Map<string, string> {
  const tags = signature.getJsDocTags().filter((tag) => tag.getName() === "param");
  return new Map(
    tags.flatMap((tag) => {
      const text = tag
        .getText()
        .map((part) => part.text)
        .join("");
      const [, name, comment] = /^(?:\w+\.)?(\w+)\s+(?:- )?(.*)/s.exec(text) ?? [];
      return name && comment ? [[name, comment]] : [];
    }),
  );
}

/** The default in `{ limit = 5 }`. */
function withDefault(field: Field, parameter: ParameterDeclaration): Field {
  const initializer = parameter
    .getNameNode()
    .asKind(loadMorph().SyntaxKind.ObjectBindingPattern)
    ?.getElements()
    .find((element) => (element.getPropertyNameNode() ?? element.getNameNode()).getText() === field.name)
    ?.getInitializer();
  return initializer ? { ...field, isOptional: true, ...defaultOf(initializer) } : field;
}

function defaultOf(initializer: Node | undefined): Pick<Field, "default" | "isComputed"> {
  const value = initializer && literalOf(initializer.getType());
  const isNothing = /^(undefined|null|\[\]|\{\})$/.test(initializer?.getText() ?? "undefined");
  return { default: value, isComputed: value === undefined && !isNothing };
}

function resultOf(returned: Type, place: Node): ValueMap {
  const writer = new SchemaWriter("result", place);
  return writer.finish(writer.schemaOf(returned.getAwaitedType() ?? returned));
}

function attributedTo<T>(node: Node, subject: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw error instanceof NotJson ? new BadSignature(node, `${subject} ${error.message}.`) : error;
  }
}
