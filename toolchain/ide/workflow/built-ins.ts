import { AMBIENT } from "../../../compiler/2-lower/agentspex/steps/model.js";

/** The variables that every file has. */
export const BUILT_IN_VARIABLES: Readonly<Record<string, string>> = {
  prev_output: "The last step's output.",
  task_name: "The file's `name`.",
  goal: "The file's `goal`.",
  system_prompt: "The system prompt of later tasks.",
  problem_statement: "An input, which is required where it is read.",
  sandbox_output_dir: "The folder for outputs, from the workspace.",
  task_output_dir: "The folder for outputs, as tools see it.",
  workflow_file: "This file's path, from the entry file's folder.",
  workflow_dir: "This file's folder, from the entry file's.",
  workflow_root: "The entry file's folder.",
};

/** Whether the language or the runtime gives a variable of this name a meaning. */
export function isReservedName(name: string): boolean {
  return Object.hasOwn(BUILT_IN_VARIABLES, name) || [...AMBIENT, "recursion_max_depth"].includes(name);
}
