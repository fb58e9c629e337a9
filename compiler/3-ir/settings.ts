import {
  DEFAULTS,
  intersection,
  isList,
  obtain,
  show,
  type Config,
  type Value,
} from "../../runtime/core/index.js";
import { constantOf } from "./constant.js";
import { literal, type Expression } from "./expression.js";
import type { ModelStep, Step } from "./step.js";
import { modulesOf, stepsIn } from "./walk.js";
import type { Program, Workflow } from "./workflow.js";

/** The config in force in one file for one chain of callers, as far as the source tells. */
export class Settings {
  private readonly inner = new Map<Workflow | ModelStep, Settings>();

  private constructor(
    private readonly values: ReadonlyMap<keyof Config, Expression>,
    /** Every distinct `Settings` of the program, so that equal ones are one object. */
    private readonly all: Settings[],
  ) {
    all.push(this);
  }

  static ofEntry({ config }: Workflow): Settings {
    return new Settings(config, []);
  }

  inside(part: Workflow | ModelStep): Settings {
    if (part.config.size === 0) return this;
    return obtain(this.inner, part, () => {
      const values = new Map([...this.values, ...part.config]);
      const isEqual = (other: Settings): boolean =>
        other.values.size === values.size &&
        [...values].every(([key, value]) => other.values.get(key) === value);
      return this.all.find(isEqual) ?? new Settings(values, this.all);
    });
  }

  expression(key: keyof Config): Expression | undefined {
    return this.values.get(key);
  }

  /** Nothing if the setting is absent, or comes from the environment. */
  constant(key: keyof Config): Value | undefined {
    const value = this.values.get(key);
    return value && constantOf(value);
  }

  mayBeOn(key: keyof Config): boolean {
    return this.values.has(key) && this.constant(key) !== false;
  }

  names(key: "enabledTools" | "enabledSubmodules"): string[] | undefined {
    const list = this.constant(key);
    return isList(list) ? list.map(show) : undefined;
  }

  modelOf(step: ModelStep): Expression {
    return step.model ?? this.values.get("model") ?? literal(DEFAULTS.model, step.span);
  }

  /** Nothing if no list restricts the step's tools. */
  toolsOf(step: ModelStep): readonly string[] | undefined {
    return intersection(
      this.names("enabledTools"),
      step.tools?.map(({ name }) => name),
    );
  }

  submodulesOf(step: ModelStep): Workflow[] {
    const enabled = this.names("enabledSubmodules");
    return step.submodules
      .map(({ module }) => module)
      .filter(({ tool }) => enabled?.includes(tool?.spec.name ?? "") ?? true);
  }

  /** A written limit keeps its last request for an answer without tools. */
  get leavesNoTurnForCalls(): boolean {
    const requests = this.constant("maxToolCallsPerStep");
    return typeof requests === "number" && requests <= 1;
  }

  get readsInlineCalls(): boolean {
    return this.mayBeOn("enableInlineToolCalls") || this.mayBeOn("inlineToolCallsOnly");
  }

  /** Whether shell fences run although the step's tools leave the shell out. */
  get alwaysRunsShellFences(): boolean {
    return this.readsInlineCalls && this.mayBeOn("allowInlineToolsWithoutEnable");
  }
}

export interface ConfiguredStep {
  readonly step: Step;
  readonly workflow: Workflow;
  readonly settings: Settings;
}

/** Every step of a program, once for each config that it can run under. */
export function configuredSteps({ entry }: Program): ConfiguredStep[] {
  const found: ConfiguredStep[] = [];
  const seen = new Map<Workflow, Set<Settings>>();
  const visit = (workflow: Workflow, settings: Settings): void => {
    const done = seen.get(workflow) ?? new Set();
    if (done.has(settings)) return;
    seen.set(workflow, done.add(settings));
    for (const step of stepsIn(workflow.body)) {
      found.push({ step, workflow, settings: step.kind === "model" ? settings.inside(step) : settings });
      for (const { module } of modulesOf(step)) visit(module, settings.inside(module));
    }
  };
  visit(entry, Settings.ofEntry(entry));
  return found;
}
