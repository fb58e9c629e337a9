import type { Config } from "../config.js";
import type { TextPrompt } from "../prompt.js";
import type { Run } from "../run.js";
import type { Schema } from "../values/schema.js";
import type { Value, ValueMap } from "../values/value.js";
import type { ToolResult, ToolSpec } from "../host.js";
import type { StepOptions } from "./attempt.js";
import type { EarlierTurns } from "./earlier-turns.js";

export interface ModelOptions<T = Value> extends StepOptions {
  model?: string;
  /** Replaces settings of the file for this step, but not for the modules that it offers. */
  config?: Config;
  /** Replaces the default system prompt of a task. */
  system?: TextPrompt;
  /** A task's examples and messages. */
  earlier?: readonly EarlierTurns[];
  /** Files, paths in the workspace, and lists of those. */
  attach?: readonly Value[];
  /** The values with files in them that the instruction reads. */
  mentions?: readonly Value[];
  /** Narrows the file's `enabled_tools`. */
  tools?: readonly string[];
  submodules?: readonly ModuleTool[];
  /** Marks the text for a call's result, if that may be untrusted. */
  quote?: (name: string, result: ToolResult, text: string) => string;
  /** The reply's type. */
  output?: Schema<T>;
  /** Drops what the reply has beyond its type, so that a verdict holds no free text. */
  trim?: (output: Schema, reply: Value) => Value;
  /** Throws if the value that would be saved breaks a contract. The model is then told why, and asked again. */
  ensures?: (saved: NoInfer<T>) => void;
  /** These five come from the variables `code_path`, `conda_env_name`, `interaction_mode` and `vision_*`. */
  codePath?: Value;
  condaEnvName?: Value;
  interactionMode?: Value;
  visionAutoScreenshot?: Value;
  visionMaxHistory?: Value;
}

/** A module as a model sees it. */
export interface ModuleTool {
  readonly spec: ToolSpec;
  call(run: Run, modelArguments: ValueMap): Promise<Value>;
}
