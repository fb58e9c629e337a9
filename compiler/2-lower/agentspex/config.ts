import type { Config } from "../../../runtime/core/index.js";
import type { Fields } from "../../1-parse/fields.js";
import type { Named } from "../../1-parse/source.js";
import { namesIn, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import { apply, literal, type Expression } from "../../3-ir/expression.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { ToolTable } from "../custom-tools/tool-table.js";
import type { Context } from "./context.js";
import { lowerBudget, lowerSandbox } from "./limits.js";
import { lowerModels } from "./models.js";
import type { CONFIG, STEP_SETTINGS } from "./schema.js";
import { envText, lowerArgument, lowerData } from "./text.js";
import { lowerToolNames } from "./tool-names.js";

export type Settings = Fields<typeof CONFIG>;
type StepSettings = Fields<typeof STEP_SETTINGS>;
type Entry = [keyof Config, Expression | undefined];

/** The top-level flags, overridden by `config`, as the runtime takes them. */
export function lowerConfig(
  settings: Settings,
  submodules: readonly string[],
  approved: readonly Named[],
  table: ToolTable,
  report: Report,
): Map<keyof Config, Expression> {
  const { enabled_tools: tools, enabled_submodules: modules, approve, budget, sandbox } = settings;
  const entries: Entry[] = [
    ["model", lowerModels(settings.model ?? settings.model_name, envText)],
    ...modelSettings(settings, settings.model_kwargs && lowerData(settings.model_kwargs, envText)),
    ["enabledTools", tools && nameList(lowerToolNames(tools, submodules, table, report), tools)],
    ["enabledSubmodules", modules && nameList(namesIn(modules), modules)],
    ["approve", approve && approved.length > 0 ? nameList(approved, approve) : undefined],
    ["exposeSubmodulesAsTools", flag(settings.expose_submodules_as_tools)],
    ["enableInlineToolCalls", flag(settings.enable_inline_tool_calls)],
    ["inlineToolCallsOnly", flag(settings.inline_tool_calls_only)],
    ["allowInlineToolsWithoutEnable", flag(settings.allow_inline_tools_without_enable)],
    ["stopOnReturn", flag(settings.stop_on_return)],
    ["requireSubmoduleSubmit", flag(settings.require_submodule_submit)],
    ["swebenchMode", flag(settings.swebench_mode)],
    ["enableGitFiltering", flag(settings.enable_git_filtering)],
    ["requireThoughtSection", flag(settings.require_thought_section)],
    ["thoughtMissingMessage", text(settings.thought_missing_message)],
    ["thoughtFooterMessage", text(settings.thought_footer_message)],
    ["submitReminderMessage", text(settings.submit_reminder_message)],
    ["budget", budget && lowerBudget(budget, report)],
    ["sandbox", sandbox && lowerSandbox(sandbox, report)],
  ];
  return written(entries);
}

/** A step's own settings. Its `model_kwargs` may read variables. */
export function lowerStepConfig(context: Context, fields: StepSettings): Map<keyof Config, Expression> {
  const own = fields.model_kwargs && lowerArgument(context, fields.model_kwargs);
  const entries = [
    ...(own?.kind === "map" ? own.entries : []),
    ...(["max_tokens", "reasoning_effort"] as const).flatMap((name) => {
      const node = fields[name];
      const value = name === "max_tokens" ? number(node) : node && lowerArgument(context, node);
      return value ? [{ key: literal(name, value.span), value }] : [];
    }),
  ];
  const span = (own ?? entries[0]?.value)?.span;
  return written(modelSettings(fields, span && { kind: "map", entries, span }));
}

function modelSettings(settings: Omit<StepSettings, "max_tokens">, kwargs: Expression | undefined): Entry[] {
  return [
    ["apiBase", text(settings.api_base)],
    ["temperature", number(settings.temperature)],
    ["modelKwargs", kwargs],
    ["maxToolCallsPerStep", number(settings.max_tool_calls_per_step)],
    ["maxTokensPerStep", number(settings.max_tokens_per_step)],
    ["contextThreshold", number(settings.context_threshold)],
  ];
}

function written(entries: readonly Entry[]): Map<keyof Config, Expression> {
  return new Map(entries.flatMap(([key, value]) => (value ? [[key, value] as const] : [])));
}

function text(node: YamlScalar | undefined): Expression | undefined {
  return node && envText(node);
}

function number(node: YamlScalar | undefined): Expression | undefined {
  if (!node) return undefined;
  const given = envText(node);
  return given.kind === "literal"
    ? literal(Number(node.value), node.span)
    : apply("asNumber", [given], node.span);
}

function flag(node: YamlScalar | undefined): Expression | undefined {
  if (typeof node?.value === "boolean") return literal(node.value, node.span);
  return node && apply("asBoolean", [envText(node)], node.span);
}

function nameList(names: readonly Named[], { span }: YamlNode): Expression {
  return { kind: "list", items: names.map((named) => literal(named.name, named.span)), span };
}
