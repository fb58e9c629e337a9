import { posix } from "node:path";
import { lookUp, OUTPUTS, WORKSPACE } from "../../../runtime/core/index.js";
import { reportCutText, type TextKeys } from "../../1-parse/cut-text.js";
import { readFields, type Fields } from "../../1-parse/fields.js";
import { locate } from "../../1-parse/scalar-text.js";
import type { Span } from "../../1-parse/source.js";
import { unescapeTags } from "../../1-parse/template-blocks.js";
import { entryOf, itemsOf, textsIn, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import {
  apply,
  conditional,
  invalid,
  literal,
  read,
  readsIn,
  type Expression,
  type Variable,
} from "../../3-ir/expression.js";
import { implicitAssign, type Step } from "../../3-ir/step.js";
import { ANY, UNTYPED_TEXT, type Type } from "../../3-ir/types.js";
import { alwaysLeaves, savedBy, stepsIn } from "../../3-ir/walk.js";
import type { Parameter, Workflow } from "../../3-ir/workflow.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { PromptFiles } from "../prompt-files.js";
import { readRules } from "../written-rules.js";
import { lowerConfig, type Settings } from "./config.js";
import { bindVariable, resolveName, type Context, type FileLowering } from "./context.js";
import { lowerType } from "./declared-type.js";
import { readFunction, type FunctionBlock } from "./function.js";
import { lowerLabels } from "./labels.js";
import { reportInModule } from "./limits.js";
import type { Modules } from "./modules.js";
import { lowerNamedTypes } from "./named-types.js";
import { Names } from "./names.js";
import { lowerParameters } from "./parameters.js";
import { lowerPrompt } from "./prompt.js";
import { isPlainApproval, resolveRules } from "./rules.js";
import { CONFIG, FILE } from "./schema.js";
import { lowerBlock } from "./steps/block.js";
import { KEYWORDS } from "./steps/index.js";
import { contractSteps } from "./steps/shared.js";
import { checkSubmoduleNames, lowerSubmodules } from "./submodules.js";
import { envText, reportBlocks } from "./text.js";
import { lowerTriggers } from "./triggers.js";

/** How a file is being used. */
export interface Role {
  readonly isEntry: boolean;
  /** The names of the first caller's arguments. The original lets a module read them without declaring them. */
  readonly passed: readonly string[];
  readonly result?: YamlScalar;
  readonly toolName?: string;
  /** The untyped parameters that are passed declared text or a list of it, with the types that they then have. */
  readonly texts?: ReadonlyMap<string, Type>;
}

export function variantName({ result, texts = new Map<string, Type>() }: Role): string | undefined {
  const names = [...texts]
    .map(([name, type]) =>
      type.kind === "list" ? `${name}-${type.item.origin}-list` : `${name}-${type.origin}`,
    )
    .toSorted();
  return [...(result ? [result.text] : []), ...names].join(".") || undefined;
}

const TEXT_KEYS: TextKeys = {
  text: /^(goal|instruction|(system_)?prompt|description|(\w+_)?message|default|value|fail|return|in)$/,
  data: /^(arguments|parameters(_list)?|value)$/,
};

/** Whether YAML is meant as a workflow. One of its three keys may be missing or misspelt. */
export function isWorkflow(root: YamlNode | undefined): boolean {
  const has = (key: string): boolean => entryOf(root, key) !== undefined;
  const steps = entryOf(root, "workflow")?.node;
  const isStep = (item: YamlNode): boolean =>
    Object.entries(KEYWORDS).some(([name, { hasKeys }]) => hasKeys && entryOf(item, name));
  // Other tools have lists called `workflow` too.
  return has("goal")
    ? has("name") || steps?.kind === "list"
    : steps?.kind === "list" && steps.items.some(isStep);
}

/** Reads a file's top-level keys. `lower` lowers its body, once the workflow is registered for recursive calls. */
export function openWorkflow(
  root: YamlNode,
  role: Role,
  modules: Modules,
  report: Report,
): { workflow: Workflow; lower: () => void } {
  const start = root.span.file.span(root.span.start, root.span.start + 1);
  const fields = readFields(
    root,
    FILE,
    { name: "a workflow", span: start, neighbour: { schema: CONFIG, place: "under `config`" } },
    report,
  );
  reportCutText(root, TEXT_KEYS, report);
  const name = fields.name?.text ?? "";
  const block = fields.function && readFunction(fields.function, role.toolName ?? name, report);
  if (fields.name && name.includes("${"))
    report("value-invalid", fields.name.span, "A workflow's name cannot come from the environment.");
  const { types, typeFiles } = lowerNamedTypes(fields.types, modules, report);
  const promptFiles = new PromptFiles(modules.sources);
  const workflow: Workflow = {
    file: root.span.file,
    name,
    span: fields.name?.span ?? start,
    isEntry: role.isEntry,
    variant: variantName(role),
    tool: block?.signature,
    types,
    typeFiles,
    promptFiles: promptFiles.opened,
    goal: fields.goal ? envText({ ...fields.goal, text: unescapeTags(fields.goal.text) }) : invalid(start),
    config: new Map(),
    parameters: [],
    labels: [],
    triggers: [],
    returns: fields.returns && !role.result ? lowerType(fields.returns, types, report) : undefined,
    body: [],
  };

  const lower = (): void => {
    const config = readFields(
      fields.config,
      CONFIG,
      { name: "`config`", span: start, neighbour: { schema: FILE, place: "to the top level of the file" } },
      report,
    );
    const settings: Settings = { ...fields, ...config };
    const submodules = lowerSubmodules(fields.submodules, modules, report);
    // A file with no submodules of its own may still filter those of the modules that it calls.
    if (submodules.size > 0) checkSubmoduleNames(settings.enabled_submodules, submodules, report);
    const resolved = resolveRules(readRules(config, report), submodules, modules.tools, report);
    const rules = resolved.filter((rule) => !isPlainApproval(rule));
    const approved = resolved.filter(isPlainApproval).map(({ tool }) => tool);
    const lowered = lowerConfig(settings, [...submodules.keys()], approved, modules.tools, report);
    for (const key of role.isEntry ? [] : (["budget", "sandbox"] as const)) {
      const node = settings[key];
      if (node) reportInModule(key, node, modules.isSetByEntry(key), report);
      lowered.delete(key);
    }
    workflow.config = lowered;

    const parts = { workflow, role, fields, settings, block, submodules, rules, modules, promptFiles };
    const first = new BodyLowering(parts, new Names());
    const final = first.names.needsSecondPass ? new BodyLowering(parts, new Names(first.names)) : first;
    for (const mistake of final.mistakes) report(...mistake);
    workflow.triggers = lowerTriggers(fields.triggers, workflow, modules, report);
    workflow.labels = lowerLabels(fields, workflow, modules.tools, report);
  };
  return { workflow, lower };
}

interface Parts {
  readonly workflow: Workflow;
  readonly role: Role;
  readonly fields: Fields<typeof FILE>;
  readonly settings: Settings;
  readonly block?: FunctionBlock;
  readonly submodules: Context["submodules"];
  readonly rules: Context["rules"];
  readonly modules: Modules;
  readonly promptFiles: PromptFiles;
}

/** One pass over a file's parameters and steps. Its mistakes are held back in case there is a second. */
class BodyLowering implements FileLowering {
  readonly mistakes: Parameters<Report>[] = [];
  private readonly parameters: Parameter[];
  /** The file's system prompt in parts, and the variable that holds its text, which steps may read and set. */
  private readonly promptParts: Variable;
  private readonly systemPrompt: Variable;
  private readonly isPromptReplaced: Variable;

  constructor(
    private readonly parts: Parts,
    readonly names: Names,
  ) {
    const { workflow, role, fields, settings, block, modules } = parts;
    const report: Report = (...mistake) => void this.mistakes.push(mistake);
    this.parameters = lowerParameters(fields, block?.parameters ?? [], workflow, names, report);
    // A parameter of this name is data, and steps then cannot change the setting.
    this.systemPrompt = this.isParameter("system_prompt")
      ? names.fresh("system_prompt", "builtin")
      : names.declare("system_prompt", "builtin");
    this.promptParts = names.fresh("system_prompt", "prompt");
    this.isPromptReplaced = names.fresh("is_prompt_replaced", "builtin");
    const context: Context = {
      report,
      names,
      modules,
      promptFiles: parts.promptFiles,
      keywords: KEYWORDS,
      file: this,
      types: workflow.types,
      submodules: parts.submodules,
      rules: parts.rules,
      enabledSubmodules: settings.enabled_submodules && textsIn(settings.enabled_submodules),
      previous: names.declare("prev_output", "builtin"),
      conversation: names.fresh("conversation", "conversation"),
      bindings: new Map(),
      loopItems: new Map(),
      jumps: new Set(["return"]),
    };

    const prologue = this.prologue(context);
    const steps = lowerBlock(context, this.stepsToRun(report), "");
    const end = fields.workflow
      ? workflow.file.span(fields.workflow.span.end - 1, fields.workflow.span.end)
      : workflow.span;
    const ending = steps.some(alwaysLeaves) ? [] : this.leave(context, read(context.previous, end), "", end);
    const counters = [...names.counters].map((name) =>
      implicitAssign(names.declare(name), literal(0, workflow.span)),
    );
    workflow.body = [...counters, ...prologue, ...steps, ...ending];
    workflow.parameters = this.parameters.map((parameter) => {
      const type = role.texts?.get(parameter.variable.name);
      // Every caller of this variant passes it.
      return type ? { ...parameter, type, default: undefined } : parameter;
    });
    workflow.previousOutput = role.isEntry || this.isParameter("prev_output") ? undefined : context.previous;
  }

  adoptInput(name: string, span: Span, fallback?: Expression): Variable | undefined {
    const { isEntry, passed } = this.parts.role;
    if (name !== "problem_statement" && !passed.includes(name)) return undefined;
    const variable = this.names.declare(name);
    this.parameters.push({
      variable,
      span,
      type: isEntry ? UNTYPED_TEXT : ANY,
      default: fallback,
      origin: "implicit",
    });
    return variable;
  }

  /** A task expands the file's prompt again, which matters only if a step changes something that the prompt reads. */
  taskPrompt(context: Context, span: Span): Expression | undefined {
    const saved = read(this.systemPrompt, span);
    const prompt = lowerPrompt(context, this.parts.fields.system_prompt);
    const isReplaceable = !this.isParameter("system_prompt") && this.names.isAssigned("system_prompt");
    const changes =
      prompt &&
      readsIn([prompt]).some(
        ({ variable }) =>
          variable === context.previous ||
          this.names.isAssigned(variable.name) ||
          this.names.counters.has(variable.name),
      );
    if (!isReplaceable) return prompt && (changes ? prompt : read(this.promptParts, span));
    return changes ? conditional(read(this.isPromptReplaced, span), saved, prompt, span) : saved;
  }

  afterSaving(steps: readonly Step[]): Step[] {
    // The calls of a `gather` always run, unlike the steps of other blocks.
    const saving = steps
      .flatMap((step) => (step.kind === "parallel" ? stepsIn([step]) : step))
      .find((step) => savedBy(step)?.variables.includes(this.systemPrompt));
    return saving ? [implicitAssign(this.isPromptReplaced, literal(true, saving.span))] : [];
  }

  leave(context: Context, given: Expression, id: string, span: Span): Step[] {
    const { role, fields, modules } = this.parts;
    const returning = (value: Expression): Step => ({
      kind: "return",
      id,
      span,
      value,
      isImplicit: id === "",
    });
    if (role.result) {
      const help = `\`${modules.nameOf(span.file.path)}\` never sets it.`;
      return [returning(resolveName(context, role.result.text, role.result.span, help))];
    }
    if (!fields.ensures) return [returning(given)];
    const result = this.names.fresh("result", "builtin");
    const checks = contractSteps(bindVariable(context, "result", result), "ensures", fields.ensures, id);
    return [implicitAssign(result, given), ...checks, returning(read(result, given.span))];
  }

  /** Sets the built-in variables. Those that nothing reads are dropped later. */
  private prologue(context: Context): Step[] {
    const { workflow, role, fields, modules } = this.parts;
    const { span } = workflow;
    const path = modules.nameOf(workflow.file.path);
    const values = {
      task_name: literal(workflow.name, span),
      goal: workflow.goal,
      task_output_dir: literal(`${WORKSPACE}/${OUTPUTS}`, span),
      sandbox_output_dir: literal(OUTPUTS, span),
      workflow_file: literal(path, span),
      workflow_dir: literal(posix.dirname(path), span),
      workflow_root: literal(".", span),
      ...(role.isEntry && { prev_output: literal("", span) }),
    };
    // What a caller passes is an input, even if it is built in or a step sets it again later.
    for (const name of role.passed.filter((each) => !this.isParameter(each))) {
      const builtin = lookUp<Expression>(values, name);
      if (builtin || this.names.isAssigned(name)) this.adoptInput(name, span, builtin);
    }
    const builtins = Object.entries(values)
      .filter(([name]) => !this.isParameter(name))
      .map(([name, value]) => implicitAssign(this.names.declare(name, "builtin"), value));
    if (fields.goal) reportBlocks(context, locate(fields.goal));
    const prompt = lowerPrompt(context, fields.system_prompt);
    const parts = (): Expression[] => (prompt ? [read(this.promptParts, span)] : []);
    return [
      ...builtins,
      ...contractSteps(context, "requires", fields.requires, ""),
      implicitAssign(this.isPromptReplaced, literal(false, span)),
      ...(prompt ? [implicitAssign(this.promptParts, prompt)] : []),
      implicitAssign(this.systemPrompt, apply(prompt ? "promptText" : "defaultSystemPrompt", parts(), span)),
      implicitAssign(context.conversation, apply("conversation", parts(), span)),
    ];
  }

  private stepsToRun(report: Report): readonly YamlNode[] {
    const { fields, settings, role } = this.parts;
    const limit = settings.max_workflow_steps;
    if (limit && !role.isEntry)
      report("key-ineffective", limit.span, "`max_workflow_steps` has no effect in a module.");
    return itemsOf(fields.workflow).slice(0, (role.isEntry && Number(limit?.value)) || undefined);
  }

  private isParameter(name: string): boolean {
    return this.parameters.some(({ variable }) => variable.name === name);
  }
}
