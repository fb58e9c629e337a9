import { argumentsIn, type Binding, type Guard, type Rule, type WithRules } from "../../../3-ir/rules.js";
import { ANY } from "../../../3-ir/types.js";
import { lambda, object, propertyName, type Code } from "../code.js";
import { emitAs, emitChecked } from "../expressions.js";
import type { ExpressionFile, ModuleFile, TypedModule } from "../file.js";
import { schemaOf } from "../types.js";
import { emitToolArgument } from "./tool-argument.js";

export function emitStepRules(file: ModuleFile, { rules = [] }: WithRules): Code | undefined {
  return emitRules(file, file, rules, ({ tool, isModule, argument, type }) =>
    isModule
      ? emitChecked(file, argument.value, type, `the argument \`${argument.name}\``)
      : emitToolArgument(file, tool, argument, type),
  );
}

export function emitRules(
  file: ExpressionFile,
  types: TypedModule,
  rules: readonly Rule[],
  emitBound: (binding: Binding) => Code,
): Code | undefined {
  const bindings = rules.filter((rule) => rule.kind === "bind");
  const codes = [
    ...rules.flatMap((rule) => (rule.kind === "bind" ? [] : emitGuard(file, types, rule))),
    ...[...new Set(bindings.map(({ tool }) => tool.name))].map((name) => {
      const own = bindings.filter(({ tool }) => tool.name === name);
      return file.helper("bind", name, object(own.map((each) => [each.argument.name, emitBound(each)])));
    }),
  ];
  return codes.length > 0 ? file.helper("rules", ...codes) : undefined;
}

function emitGuard(file: ExpressionFile, types: TypedModule, { kind, tool, when }: Guard): Code {
  if (!when) return file.helper(kind, tool.name);
  const read = argumentsIn(when.condition);
  const schemas = object(read.map(({ name, type = ANY }) => [name, schemaOf(types, type)]));
  const names = read.map((variable) => {
    const local = file.identifiers.of(variable);
    return local === variable.name ? local : `${propertyName(variable.name)}: ${local}`;
  });
  const test = lambda(
    read.length > 0 ? [`{ ${names.join(", ")} }`] : [],
    emitAs(file, "truth", when.condition),
  );
  return file.helper(kind, tool.name, when.text, schemas, test);
}
