import { lookUp, type MapKey } from "../../../runtime/core/index.js";
import type { Syntax, SyntaxOf } from "../../1-parse/expression.js";
import type { LocatedText } from "../../1-parse/scalar-text.js";
import type { Span } from "../../1-parse/source.js";
import type { YamlNode, YamlScalar } from "../../1-parse/yaml.js";
import type { ChatFunction } from "../../3-ir/chatbot/index.js";
import { readOf, VERIFIED_USER } from "../../3-ir/chatbot/references.js";
import { apply, invalid, literal, read, type Expression } from "../../3-ir/expression.js";
import type { Rule } from "../../3-ir/rules.js";
import { typeOfTool } from "../../3-ir/schema-type.js";
import { ANY } from "../../3-ir/types.js";
import { quoteAll, suggest } from "../../diagnostics/suggest.js";
import { CONSTANTS, GuardLowering, lowerGuardCondition } from "../agentspex/condition.js";
import type { ExpressionContext } from "../agentspex/context.js";
import { PendingJoins } from "../agentspex/joined.js";
import { Names } from "../agentspex/names.js";
import { boundType, judgedTypes, type WrittenRule } from "../written-rules.js";
import { withWrittenText } from "../written-text.js";
import { lowerSource } from "./operand.js";
import { Scope, type Directory } from "./scope.js";

const PLACEHOLDER = /\{\{ *([^{}]*?) *\}\}|\$\{ *([^{}]*?) *\}/;

/** A chatbot's `approve`, `allow` and `bind`. They belong to no agent, so they may read the args of any. */
export function lowerRules(rules: readonly WrittenRule[], directory: Directory, start: Span): Rule[] {
  const { library, report } = directory;
  const scope = new Scope(directory, { name: "", span: start, kind: "flow", args: [], isOpen: false });
  return rules.flatMap((written): Rule[] => {
    const { text, span } = written.tool;
    const found = library.find(text);
    if (!found) {
      if (library.isComplete)
        report("callee-unknown", span, `There is no function \`${text}\`.`, library.helpFor(text));
      return [];
    }
    const tool = { name: found.spec.name, span };
    if (written.kind !== "bind") {
      const when = written.when && {
        condition: lowerWhen(scope, written.when, found),
        text: written.when.text.trim(),
      };
      return [{ kind: written.kind, tool, when }];
    }
    const { key, node } = written.argument;
    const type = boundType(tool, typeOfTool(found), key, report);
    if (!type) return [];
    const value = lowerBound(scope, found.kind === "python" ? node : withWrittenText(node, type), key.text);
    return [{ kind: "bind", tool, argument: { name: key.text, span: key.span, value }, type }];
  });
}

/** The conditions are those of workflows, since ADL's have no `in`. A bare name is first an argument of the call. */
function lowerWhen(scope: Scope, node: YamlScalar, called: ChatFunction): Expression {
  const { report } = scope;
  if (PLACEHOLDER.test(node.text)) {
    report("condition-invalid", node.span, "This condition cannot hold a placeholder.", {
      help: "Write the name alone, as in `to in main.contacts`.",
    });
    return invalid(node.span);
  }
  const names = new Names();
  const bindings = [...judgedTypes(typeOfTool(called))].map(([name, declared]) => {
    const type = called.kind === "python" && called.untyped.includes(name) ? ANY : declared;
    const variable = { ...names.fresh(name, "bound"), type };
    return [name, (span: Span) => read(variable, span)] as const;
  });
  const context: ExpressionContext = {
    report,
    names,
    bindings: new Map(bindings),
    previous: names.fresh("prev_output", "builtin"),
    file: { adoptInput: () => undefined },
    modules: { joins: new PendingJoins() },
  };
  return lowerGuardCondition(context, node, (source, tests) => new ChatGuardLowering(source, tests, scope));
}

class ChatGuardLowering extends GuardLowering {
  constructor(
    source: LocatedText,
    tests: Set<Syntax>,
    private readonly scope: Scope,
  ) {
    super(source, tests);
  }

  override lower(context: ExpressionContext, syntax: Syntax): Expression {
    const owner = syntax.kind === "attribute" && syntax.of.kind === "name" ? syntax.of.text : undefined;
    const isReference =
      owner !== undefined && !context.bindings.has(owner) && ownersOf(this.scope, owner).length === 0;
    return isReference ? this.arg(context, syntax) : super.lower(context, syntax);
  }

  protected override name(
    context: ExpressionContext,
    syntax: SyntaxOf<"name" | "number" | "string">,
  ): Expression {
    const constant = lookUp<MapKey>(CONSTANTS, syntax.text);
    return constant === undefined ? this.arg(context, syntax) : literal(constant, this.spanOf(syntax));
  }

  protected override comparands(context: ExpressionContext, syntax: SyntaxOf<"binary">): Expression[] {
    const sides = [syntax.left, syntax.right];
    if (sides.some((side) => side.kind === "name" && side.text === "None"))
      for (const side of sides) this.tests.add(side);
    return super.comparands(context, syntax);
  }

  /** An unset arg may be tested for its truth or for `None`. Any other use of it cannot be evaluated. */
  private arg({ bindings }: ExpressionContext, syntax: Syntax): Expression {
    const [written, span] = [this.source.text.slice(syntax.start, syntax.end), this.spanOf(syntax)];
    const value = lowerArg(this.scope, written, span, [...bindings.keys()]);
    return this.tests.has(syntax) ? value : apply("setArg", [value, literal(written, span)], span);
  }
}

/** As in a `call` step, text that names an arg is a copy of it. So is a placeholder, as in a workflow. */
function lowerBound(scope: Scope, node: YamlNode, name: string): Expression {
  const text = typeof node.value === "string" ? node.value : "";
  const [whole, braced, dollar] = PLACEHOLDER.exec(text) ?? [];
  if (whole === text || text === VERIFIED_USER || ownersOf(scope, text).length > 0)
    return lowerArg(scope, braced ?? dollar ?? text, node.span);
  if (whole === undefined) return lowerSource(scope, node, name);
  scope.report("value-invalid", node.span, "A bound value is one arg or a constant.", {
    help: "Build the text in a function, and bind the arg that it sets.",
  });
  return invalid(node.span);
}

/** `agent.arg`, or the bare name of an arg that only one agent has. */
function lowerArg(scope: Scope, written: string, span: Span, others: readonly string[] = []): Expression {
  if (written === VERIFIED_USER) return readOf({ kind: "verified-user", span });
  if (written.includes(".")) return readOf(scope.reference(written, span));
  const references = ownersOf(scope, written).map((owner) => `${owner}.${written}`);
  const [only, another] = references;
  if (only !== undefined && another === undefined) return readOf(scope.reference(only, span));
  if (only === undefined) {
    const known = [...scope.directory.agents.values()].flatMap(({ args }) => args.map(({ name }) => name));
    scope.report(
      "arg-unknown",
      span,
      `There is no arg \`${written}\`.`,
      suggest(written, [...others, ...known]),
    );
  } else
    scope.report("name-ambiguous", span, `Several agents have an arg \`${written}\`.`, {
      help: `Write one of ${quoteAll(references)}.`,
    });
  return invalid(span);
}

function ownersOf({ directory }: Scope, arg: string): string[] {
  return [...directory.agents.values()].flatMap(({ name, args }) =>
    args.some((each) => each.name === arg) ? name : [],
  );
}
