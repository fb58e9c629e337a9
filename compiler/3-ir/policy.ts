import { guardIn, obtain, show } from "../../runtime/core/index.js";
import { constantOf } from "./constant.js";
import { childrenOf, readsIn, type Variable } from "./expression.js";
import { argumentsIn, expressionOf, type Binding, type Guard, type Rule } from "./rules.js";
import type { Step } from "./step.js";
import { modulesOf, rulesOf, stepsIn } from "./walk.js";
import type { Program, Workflow } from "./workflow.js";

/** A rule, with the step at which its variables are read: the step that makes the call, or one that called its module. */
export interface Placed<R extends Rule> {
  readonly rule: R;
  readonly workflow: Workflow;
  readonly step: Step;
  /** The variables of `workflow` that it reads, without the call's arguments. */
  readonly reads: readonly Variable[];
}

/** What the author has written about the calls of one tool at one place. */
export interface ToolPolicy {
  /**
   * A call must pass each. Of the rules within one, any `approve` asks, and any `allow` admits, so it is only as good
   * as all their conditions. It is left out if it is constant and lets every call through.
   */
  readonly guards: readonly WrittenGuard[];
  /** By argument. The outermost file's holds. */
  readonly bindings: ReadonlyMap<string, Placed<Binding>>;
}

/** One file's `approve` or `allow` for a tool. */
export interface WrittenGuard<Entry = Placed<Rule>> {
  readonly kind: Guard["kind"];
  readonly rules: readonly Entry[];
  /** No condition decides: every call waits, or is refused. So it is for a tool that can do the same as the one named. */
  readonly isUnconditional: boolean;
}

/** The rules in force at a step, for one chain of callers. */
export class Policy {
  static readonly NONE: Policy = new Policy([]);

  /** A list for each file, from the entry file inwards. */
  private constructor(private readonly files: readonly (readonly Placed<Rule>[])[]) {}

  /** The policy of a step, and of the modules that it calls or offers. `this` is that of the step's caller. */
  at(workflow: Workflow, step: Step): Policy {
    const rules = [...plainApprovals(workflow), ...rulesOf(step)];
    if (rules.length === 0 || this.files.some(([first]) => first?.step === step)) return this;
    return new Policy([...this.files, rules.map((rule) => ({ rule, workflow, step, reads: readsOf(rule) }))]);
  }

  /** `isOnline` says that code has the network. */
  on(tool: string, isOnline: boolean = false): ToolPolicy {
    const guards = this.files.flatMap((file) => guardsIn(file, tool, isOnline));
    const bindings = this.files
      .flat()
      .filter((each): each is Placed<Binding> => each.rule.kind === "bind" && each.rule.tool.name === tool);
    return {
      guards,
      bindings: new Map(bindings.toReversed().map((each) => [each.rule.argument.name, each])),
    };
  }
}

/** For each step, its policy under each chain of callers that has rules. */
export function policiesIn({ entry }: Program): Map<Step, Policy[]> {
  const found = new Map<Step, Policy[]>();
  const seen = new Map<Workflow, Set<Policy>>();
  const visit = (workflow: Workflow, outer: Policy, callers: readonly Workflow[]): void => {
    const done = obtain(seen, workflow, () => new Set());
    // A recursive call only adds rules to those that hold already.
    if (done.has(outer) || callers.includes(workflow)) return;
    done.add(outer);
    for (const step of stepsIn(workflow.body)) {
      const policy = outer.at(workflow, step);
      obtain(found, step, () => []).push(policy);
      for (const { module } of modulesOf(step)) visit(module, policy, [...callers, workflow]);
    }
  };
  visit(entry, Policy.NONE, []);
  return found;
}

export function guardsIn<Entry extends { readonly rule: Rule }>(
  file: readonly Entry[],
  tool: string,
  isOnline: boolean,
): WrittenGuard<Entry>[] {
  return (["approve", "allow"] as const).flatMap((kind): WrittenGuard<Entry>[] => {
    const entries = file.map((placed) => ({ ...placed.rule, placed }));
    const found = guardIn(entries, (entry) => entry.tool.name, kind, tool, isOnline);
    const rules = found.rules.map(({ placed }) => placed);
    if (found.isUnconditional) return [{ kind, rules, isUnconditional: true }];
    const outcomes = rules.map(({ rule }) => {
      const condition = expressionOf(rule);
      return condition && constantOf(condition);
    });
    const isEmpty =
      kind === "allow"
        ? rules.length === 0 || outcomes.some(Boolean)
        : outcomes.every((outcome) => outcome !== undefined && !outcome);
    return isEmpty ? [] : [{ kind, rules, isUnconditional: false }];
  });
}

/** The arguments that the guards' conditions read. Nothing if some guard stops every call. */
export function argumentsTestedBy(
  guards: readonly WrittenGuard<{ readonly rule: Rule }>[],
): string[] | undefined {
  if (guards.some(({ isUnconditional }) => isUnconditional)) return undefined;
  const conditions = guards.flatMap(({ rules }) => rules.flatMap(({ rule }) => expressionOf(rule) ?? []));
  return conditions.flatMap(argumentsIn).map(({ name }) => name);
}

export function plainApprovals({ config }: Workflow): Guard[] {
  const list = config.get("approve");
  return (list ? childrenOf(list) : []).map((item) => ({
    kind: "approve",
    tool: { name: show(constantOf(item) ?? ""), span: item.span },
  }));
}

function readsOf(rule: Rule): Variable[] {
  const expression = expressionOf(rule);
  return [...new Set(readsIn(expression ? [expression] : []).map(({ variable }) => variable))];
}
