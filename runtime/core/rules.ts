/** `approve`, `allow` and `bind` at run time. Only a program that has them imports this. */

import { isCoveredBy } from "./abilities.js";
import { messageOf } from "./errors.js";
import { toolboxOf, warn, type StepContext } from "./frame.js";
import type { Approval, ToolError, ToolRequest, ToolResult, ToolSpec } from "./host.js";
import { conform, type InferFields, type Schemas } from "./values/schema.js";
import { isList, isMap, lookUp, type Value, type ValueMap } from "./values/value.js";

export type Rule = { readonly tool: string } & (
  | { readonly kind: "approve" | "allow"; readonly when?: Condition }
  | { readonly kind: "bind"; readonly values: Bound }
);

/** A value that is not known yet is `undefined`, and calls are then refused. */
type Bound = Readonly<Record<string, Value | undefined>>;

interface Condition {
  /** As the author wrote it. */
  readonly text: string;
  /** The arguments that it reads. */
  readonly parameters: Schemas;
  holds(given: Readonly<Record<string, unknown>>): boolean;
}

type When<Parameters extends Schemas> = [
  text: string,
  parameters: Parameters,
  holds: (given: InferFields<Parameters>) => boolean,
];

/** Makes a call that the rules have admitted. */
export type Send = (request: ToolRequest, approval?: Approval) => Promise<ToolResult>;

/** The call as it is to be made, or why it is refused. */
export type Admission = { request: ToolRequest; approval?: Approval } | ToolError;

export function rules(...list: Rule[]): Rules {
  return new Rules([list]);
}

/** A call waits for a person's yes: always, or only if the condition holds. */
export function approve<Parameters extends Schemas>(tool: string, ...when: When<Parameters> | []): Rule {
  return { kind: "approve", tool, when: when.length === 0 ? undefined : conditionOf(when) };
}

/** A call is refused unless the condition holds. */
export function allow<Parameters extends Schemas>(tool: string, ...when: When<Parameters>): Rule {
  return { kind: "allow", tool, when: conditionOf(when) };
}

/** Every call gets these arguments. */
export function bind(tool: string, values: Bound): Rule {
  return { kind: "bind", tool, values };
}

function conditionOf<Parameters extends Schemas>([text, parameters, holds]: When<Parameters>): Condition {
  return { text, parameters, holds };
}

/** One file's `approve` or `allow` for one tool. Any `approve` among its rules asks, and any `allow` admits. */
interface Guard<R> {
  readonly rules: R[];
  /** Every call waits, or is refused. */
  readonly isUnconditional: boolean;
}

/**
 * Which of one file's rules make a tool's calls wait, or refuse them. A condition or a binding cannot be applied to
 * another tool that can do the same, so it stops every call of that tool, unless the file has a rule about it too.
 */
export function guardIn<R extends { readonly kind: Rule["kind"]; readonly when?: object }>(
  file: readonly R[],
  toolOf: (rule: R) => string,
  kind: "approve" | "allow",
  tool: string,
  isOnline: boolean,
): Guard<R> {
  const covering = file.filter(
    (rule) =>
      (rule.kind === "approve") === (kind === "approve") && isCoveredBy([toolOf(rule)], tool, isOnline),
  );
  const own = covering.filter((rule) => toolOf(rule) === tool);
  const decisive =
    own.length > 0 ? covering.filter((rule) => rule.kind === "approve" && !rule.when) : covering;
  return decisive.length > 0
    ? { rules: decisive, isUnconditional: true }
    : { rules: own.filter((rule) => rule.kind === kind), isUnconditional: false };
}

/** The rules in force at a step. A call must pass those of every file, so a module can only add to its caller's. */
export class Rules {
  /** A list for each file, from the entry file inwards. */
  constructor(private readonly files: readonly (readonly Rule[])[]) {}

  within(caller: Rules | undefined): Rules {
    return caller ? new Rules([...caller.files, ...this.files]) : this;
  }

  /** A tool as a model sees it, without the bound arguments. `tool` is its real name. */
  shown(spec: ToolSpec, tool: string = spec.name): ToolSpec {
    return withoutParameters(spec, this.boundFor(tool));
  }

  mayAsk(tool: string): boolean {
    return this.files.flat().some((rule) => rule.kind === "approve" && isCoveredBy([rule.tool], tool));
  }

  async call(context: StepContext, asked: ToolRequest, send: Send, module?: ToolSpec): Promise<ToolResult> {
    const admitted = await this.admit(context, asked, module);
    return "error" in admitted ? admitted : await send(admitted.request, admitted.approval);
  }

  /** Adds the bound arguments to a call, and judges it. `module` is given if it is the call of a module. */
  async admit({ frame, step }: StepContext, asked: ToolRequest, module?: ToolSpec): Promise<Admission> {
    const { name } = asked;
    const spec = module ?? (await toolboxOf(frame)).find((each) => each.name === name);
    const bound = Object.entries(this.boundFor(name));
    const values = Object.fromEntries(bound.map(([key, value]) => [key, value ?? null]));
    const call = new JudgedCall({ ...asked.arguments, ...values }, spec, module !== undefined);
    const guards = (kind: "approve" | "allow"): Guard<Rule>[] =>
      this.files.map((file) => guardIn(file, ({ tool }) => tool, kind, name, !spec?.isConfined));
    const [allowances, approvals] = [guards("allow"), guards("approve")];
    for (const condition of [...allowances, ...approvals].flatMap(conditionsOf))
      call.read(condition.parameters);
    const request = { ...asked, arguments: call.given, bound: Object.keys(values) };

    const [refusal] = [
      ...bound.flatMap(([key, value]): Refusal[] =>
        value === undefined ? [{ reason: `${name} needs \`${key}\`, which is not known yet` }] : [],
      ),
      ...allowances.flatMap((guard) => refusalBy(guard, name, call) ?? []),
    ];
    if (refusal) {
      const { reason, cause } = refusal;
      warn(
        frame,
        step.id,
        `a call was refused: ${reason}${cause ? `, which cannot be evaluated: ${cause}` : ""}`,
      );
      frame.shared.probes?.refused?.(step, request);
      return { error: `not run: ${reason}` };
    }
    const reasons = approvals.flatMap((guard) => reasonsToAsk(guard, name, call));
    return { request, approval: reasons.length > 0 ? { reason: reasons.find(Boolean) } : undefined };
  }

  /** The outermost file's value holds. */
  private boundFor(tool: string): Bound {
    const all = this.files.flat().flatMap((rule) => (rule.kind === "bind" && rule.tool === tool ? rule : []));
    return Object.fromEntries(all.toReversed().flatMap(({ values }) => Object.entries(values)));
  }
}

function withoutParameters(spec: ToolSpec, bound: Bound): ToolSpec {
  if (Object.keys(bound).length === 0) return spec;
  const isFree = (name: Value): boolean => typeof name !== "string" || !Object.hasOwn(bound, name);
  const { properties, required } = spec.parameters;
  const parameters = {
    ...spec.parameters,
    ...(isMap(properties) && {
      properties: Object.fromEntries(Object.entries(properties).filter(([name]) => isFree(name))),
    }),
    ...(isList(required) && { required: required.filter(isFree) }),
  };
  return { ...spec, parameters };
}

function conditionsOf({ rules: list, isUnconditional }: Guard<Rule>): Condition[] {
  return isUnconditional ? [] : list.flatMap((rule) => (rule.kind === "bind" ? [] : (rule.when ?? [])));
}

interface Refusal {
  /** For the model. */
  readonly reason: string;
  /** Why a condition cannot be evaluated. It may quote a variable, so it is not for the model. */
  readonly cause?: string;
}

function refusalBy(guard: Guard<Rule>, name: string, call: JudgedCall): Refusal | undefined {
  const [first] = guard.rules;
  if (!first) return undefined;
  if (guard.isUnconditional)
    return { reason: `${name} can do what ${first.tool} does, whose calls are restricted` };
  const conditions = conditionsOf(guard);
  const outcomes = conditions.map((condition) => call.judge(condition));
  if (outcomes.includes(true)) return undefined;
  return {
    reason: `${name} is allowed only when ${conditions.map(({ text }) => `\`${text}\``).join(" or ")}`,
    cause: outcomes.find((outcome) => typeof outcome === "string"),
  };
}

/** A tool that always waits needs no explanation, so its reason is empty. */
function reasonsToAsk(guard: Guard<Rule>, name: string, call: JudgedCall): string[] {
  if (guard.isUnconditional)
    return guard.rules.map(({ tool }) => (tool === name ? "" : `It can do what ${tool} does.`));
  return conditionsOf(guard).flatMap((condition) => {
    const outcome = call.judge(condition);
    const how = outcome === true ? "holds" : `cannot be evaluated: ${outcome}`;
    return outcome === false ? [] : `It needs approval because \`${condition.text}\` ${how}.`;
  });
}

const PATH_NAME = /(^|_)(paths?|files?|dir|src|dst|cwd)$|[a-z]Paths?$/;
/** A condition reads a path as text, and `notes/../keys` is not where it starts. */
const DETOUR = /(^|[/\\])(\.\.([/\\]|$)|\.[/\\])|(?<!:)\/\//;

/** A call's arguments. Those that a condition reads are converted in place, so the tool gets what was judged. */
class JudgedCall {
  /** By argument, why its value is unknown. */
  private readonly problems = new Map<string, string>();

  constructor(
    public given: ValueMap,
    private readonly spec: ToolSpec | undefined,
    private readonly isOfModule: boolean,
  ) {}

  read(parameters: Schemas): void {
    const { parameters: { properties } = {}, computedDefaults = [] } = this.spec ?? {};
    for (const [name, schema] of Object.entries(parameters)) {
      const declared = isMap(properties) ? lookUp(properties, name) : undefined;
      const { default: fallback, description }: ValueMap = isMap(declared) ? declared : {};
      const value = lookUp(this.given, name) ?? fallback ?? null;
      const mayHaveDefault =
        this.isOfModule ||
        computedDefaults.includes(name) ||
        (typeof description === "string" && /default/i.test(description));
      try {
        if (value === null && fallback === undefined && mayHaveDefault)
          throw new Error(`\`${name}\` is left out, and its default is unknown`);
        if (
          PATH_NAME.test(name) &&
          [value].flat().some((each) => typeof each === "string" && DETOUR.test(each))
        )
          throw new Error(`\`${name}\` holds \`..\`, \`./\` or \`//\``);
        const converted = conform(schema, value, `\`${name}\``);
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It is a reading of a value.
        if (value !== null) this.given = { ...this.given, [name]: converted as Value };
      } catch (error) {
        this.problems.set(name, messageOf(error));
      }
    }
  }

  /** Whether the condition holds, or why it cannot be evaluated. */
  judge(condition: Condition): boolean | string {
    const names = Object.keys(condition.parameters);
    const problem = names.map((name) => this.problems.get(name)).find(Boolean);
    try {
      return (
        problem ??
        condition.holds(Object.fromEntries(names.map((name) => [name, lookUp(this.given, name) ?? null])))
      );
    } catch (error) {
      return messageOf(error);
    }
  }
}
