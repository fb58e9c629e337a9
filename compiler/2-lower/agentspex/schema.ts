import * as z from "zod/mini";
import {
  anything,
  anyValue,
  ignored,
  list,
  map,
  names,
  optional,
  prompt,
  required,
  steps,
  text,
} from "../../1-parse/schema.js";
import { RULES } from "../rule-schema.js";
import { LABEL_FIELDS } from "../label-keys.js";
import { models } from "./models.js";

const fromEnv = z.string().check(z.includes("${"));
const flag = z.union([z.boolean(), fromEnv], { error: "true or false" });
const numeral = z.string().check(z.regex(/\$\{|^-?(\d+\.?\d*|\.\d+)$/, { error: "a number" }));
const number = z.union([z.number(), numeral], { error: "a number" });
export const count = z.union([z.number(), z.string()], { error: "a number, or a variable that holds one" });
const files = z.union([z.string(), z.array(z.string())], { error: "a list of files" });
const condition = z.union([text, z.strictObject({ condition: text, message: text })]);
const conditions = z.union([condition, z.array(condition)], {
  error: "a condition, a map of `condition` and `message`, or a list of those",
});

const FLAGS = {
  enabled_tools: optional(names, "The tools that steps may use. All of them, if left out."),
  enabled_submodules: optional(names, "The submodules that steps may use. All of them, if left out."),
  expose_submodules_as_tools: optional(flag, "If false, submodules can be called but are not advertised."),
  enable_inline_tool_calls: optional(flag, "Read the first code fence of a reply as a tool call."),
  inline_tool_calls_only: optional(flag, "Answer function calls with a reminder to use a fence."),
  allow_inline_tools_without_enable: optional(flag, "Run shell fences even if shell_run is filtered out."),
  stop_on_return: optional(
    flag,
    "End a step when a tool's output starts with RETURN:. Always on in modules.",
  ),
  max_workflow_steps: optional(
    z.int({ error: "a whole number" }),
    "Run only this many top-level steps of an entry file.",
  ),
  require_submodule_submit: optional(flag, "Only a submodule may end a step with the submit token."),
  swebench_mode: optional(flag, "Turns on enable_git_filtering and require_thought_section."),
  enable_git_filtering: optional(flag, "Shell fences may use only git diff, add, log, status and show."),
  require_thought_section: optional(flag, "Refuse a fence in a reply that lacks the word THOUGHT."),
  thought_missing_message: optional(text, "Replaces the reminder about a missing THOUGHT section."),
  thought_footer_message: optional(text, "Replaces the reminder that follows each inline result."),
  submit_reminder_message: optional(text, "Replaces the reminder to submit."),
};

/** What `config` and a model step can both say about a model call. */
export const MODEL_SETTINGS = {
  api_base: optional(text, "The URL of an OpenAI-compatible server."),
  temperature: optional(number, "Sent only if set."),
  model_kwargs: optional(map, "Further fields for each request."),
  max_tool_calls_per_step: optional(
    number,
    "The most model requests in one step's tool loop. If left out, a step that needs more than 10 fails.",
  ),
  max_tokens_per_step: optional(number, "Output tokens after which a step's tool loop must end."),
  context_threshold: optional(
    number,
    "The share of the model's window at which a step's tool loop must end.",
  ),
};

export const STEP_SETTINGS = z.strictObject({
  ...MODEL_SETTINGS,
  max_tokens: optional(number, "The most tokens in one reply. Short for that field of `model_kwargs`."),
  reasoning_effort: optional(text, "Such as low or high. Short for that field of `model_kwargs`."),
});

export const CONFIG = z.strictObject({
  model: optional(models, "The model, as a name or as provider/name. In a list, the others are fallbacks."),
  model_name: optional(models, "Another name for model."),
  ...MODEL_SETTINGS,
  budget: optional(map, "What the whole run may spend before it pauses."),
  ...RULES,
  sandbox: optional(map, "Where the code that a model wrote runs, and within what limits."),
  plan_revision_max_steps: ignored("There is no plan revision. Remove the key."),
  max_tokens: ignored("To cap a reply, put `max_tokens` under `model_kwargs`."),
  ...FLAGS,
});

export const SANDBOX = z.strictObject({
  image: optional(text, "The Docker image to run in."),
  container: optional(text, "A running Docker container to use, in place of a new one."),
  memory: optional(text, "The most memory, such as 512m or 2g. 4g if left out."),
  processes: optional(number, "The most processes and threads. 1024 if left out."),
  timeout: optional(text, "The longest that one command may run: seconds, or such as 5m. 10m if left out."),
});

export const BUDGET = z.strictObject({
  usd: optional(number, "Dollars."),
  tokens: optional(number, "Input and output tokens together."),
  calls: optional(number, "Model calls."),
  time: optional(text, "Running time: seconds, or such as 90s, 5m or 1h."),
});

export const CONTRACTS = {
  requires: optional(conditions, "Conditions that must hold before."),
  ensures: optional(conditions, "Conditions that must hold after. The result can be read as `result`."),
};

export const FILE = z.strictObject({
  name: required(text, "The workflow's name."),
  goal: required(text, "What it is for. The default system prompt states it."),
  workflow: required(steps, "The steps."),
  parameters: optional(map, "Variables and their defaults. Callers and --param may replace them."),
  types: optional(
    z.union([map, z.string(), z.array(z.union([map, z.string()]))], {
      error: "a map of types, a file of them, or a list of those",
    }),
    "Names for types, or YAML or TypeScript files that hold them.",
  ),
  inputs: optional(map, "The types of parameters. One with no default is required."),
  returns: optional(anything, "The type of the result."),
  system_prompt: optional(prompt, "Replaces the default system prompt."),
  config: optional(map, "Settings, which modules inherit."),
  submodules: optional(
    z.union([z.array(anything), map], { error: "a list or a map of modules" }),
    "Modules that the model may call as tools.",
  ),
  mcp_servers: optional(map, "MCP servers by name, whose tools join the built-in ones."),
  tools: optional(files, "TypeScript files whose exported functions become tools."),
  triggers: optional(list("triggers"), "The schedules and webhooks that start runs under `spexc serve`."),
  ...LABEL_FIELDS,
  function: optional(map, "How a model sees this module."),
  context: ignored("Put the vision options under `parameters`."),
  ...CONTRACTS,
  ...FLAGS,
});

export const SUBMODULE = z.strictObject({
  name: optional(text, "The tool's name, which must be that of the module's function."),
  path: optional(text, "The module's file, from this one."),
  file: optional(text, "Another name for path."),
  filepath: optional(text, "Another name for path."),
});

export const FUNCTION = z.strictObject({
  name: optional(text, "The tool's name."),
  description: optional(text, "What the model is told about the tool."),
  docstring: optional(text, "Another name for description."),
  return: optional(text, "The variable to return."),
  parameters: optional(
    z.union([z.array(anything), map], { error: "a list, or a map of `model` and `context`" }),
    "The tool's parameters.",
  ),
});

const parameterList = list("parameters");

export const FUNCTION_PARAMETERS = z.strictObject({
  model: optional(parameterList, "Parameters that the model fills in."),
  context: optional(parameterList, "Parameters that are copied from the caller's variables."),
});

export const FUNCTION_PARAMETER = z.strictObject({
  name: required(text, "The variable that receives it."),
  source: optional(z.enum(["model", "context"], { error: "`model` or `context`" }), "Who provides it."),
  type: optional(
    z.enum(["string", "number", "integer", "boolean", "array", "object"], {
      error: "a JSON Schema type, such as `string` or `array`",
    }),
    "Its JSON Schema type.",
  ),
  description: optional(text, "What the model is told about it."),
  required: optional(z.boolean({ error: "true or false" }), "True if left out."),
  default: optional(anyValue, "Its value when it is not given."),
  schema: optional(map, "A JSON Schema, in place of type and description."),
});
