export type Severity = "error" | "warning" | "note";

/** Every diagnostic, by its stable code. A code leads with its subject, so that related ones sort together. */
export const CATALOGUE = {
  "argument-missing": ["error", "A call leaves out a required argument"],
  "argument-unknown": ["error", "A call passes an argument that does not exist"],
  "argument-unused": ["warning", "A call passes an argument that the module never reads"],
  "calls-over-limit": ["error", "A run could make more model calls than --max-calls allows"],
  "case-empty": ["warning", "A switch case has no steps, so the default runs"],
  "case-impossible": ["warning", "A switch case can never match"],
  "comparison-impossible": ["warning", "A comparison always has the same answer"],
  "condition-invalid": ["error", "A condition cannot be read"],
  "condition-word": ["warning", "A bare word in a condition is nearly a variable's name"],
  "expression-invalid": ["error", "An expression cannot be computed"],
  "expression-as-text": ["warning", "A value looks like an expression, but is kept as text"],
  "field-unknown": ["error", "A path names a field that the value does not have"],
  "file-unreadable": ["error", "A file cannot be read"],
  "jump-misplaced": ["error", "A break, continue or return has nowhere to go"],
  "key-duplicate": ["error", "A key is given twice"],
  "key-ineffective": ["warning", "A key is accepted but has no effect"],
  "key-missing": ["error", "A required key is missing"],
  "key-unknown": ["error", "A key does not exist"],
  "limit-exceeded": ["error", "A file is past one of the compiler's limits"],
  "loop-bound": ["error", "A bound is not a usable number"],
  "loop-cut-short": ["warning", "max_iterations ends a counted loop before its condition does"],
  "loop-stuck": ["warning", "Nothing in a loop can change its condition"],
  "module-missing": ["error", "A module cannot be found"],
  "module-recursion": ["error", "A module always calls itself"],
  "output-conflict": ["error", "Two programs would be built into one file"],
  "output-stale": ["error", "Committed output differs from what the source gives"],
  "parallel-conflict": ["error", "Work that runs at the same time shares a variable"],
  "parameter-unused": ["warning", "Nothing reads a parameter"],
  "placeholder-as-text": ["warning", "Braces look like a placeholder, but are sent as written"],
  "placeholder-unquoted": ["error", "An unquoted placeholder is a YAML map"],
  "provider-limit": ["error", "The provider would refuse the request"],
  "provider-temperature": ["warning", "The model refuses this temperature, so it is left out"],
  "secret-in-source": ["error", "A secret is written in the file"],
  "silence-invalid": ["warning", "A spexc-ignore comment names no warning"],
  "step-unknown": ["error", "A step type does not exist"],
  "step-unreachable": ["warning", "A step can never run"],
  "submodule-invalid": ["error", "A submodule cannot be offered as a tool"],
  "tool-filtered-out": ["warning", "A step enables a tool that its file does not"],
  "tool-unknown": ["error", "A tool does not exist"],
  "type-invalid": ["error", "A declared type cannot be read"],
  "type-mismatch": ["error", "A value has the wrong type for its use"],
  "value-invalid": ["error", "A key has the wrong kind of value"],
  "variable-computed": ["error", "The names of a computed save_as cannot be listed"],
  "variable-maybe-unset": ["warning", "A variable is unset if a loop has no rounds"],
  "variable-undefined": ["error", "Nothing defines a variable"],
  "variable-unset": ["error", "A variable is read on a path that does not set it"],
  "yaml-syntax": ["error", "The file is not valid YAML"],
} as const satisfies Record<string, readonly [Severity, string]>;

export type Code = keyof typeof CATALOGUE;

export function isCode(name: string): name is Code {
  return Object.hasOwn(CATALOGUE, name);
}
