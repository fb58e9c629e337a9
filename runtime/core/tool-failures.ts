import { show } from "./values/print.js";
import { isList, isMap, lookUp, type Value, type ValueMap } from "./values/value.js";

const SHOWN_CHARACTERS = 2000;

export const DECLINED = "a person declined this call, so it was not run";

/** How a built-in tool reports a failure inside its result, where a model is meant to see it. */
export interface FailureReport {
  /** A program that reads one of these fields deals with the failure itself. */
  readonly fields: readonly string[];
  /** The lists in the result whose items can each have an `error`. Without them, the result itself can. */
  readonly lists?: readonly string[];
  /** In place of `error`, for a tool whose name a program's own tool may have. */
  readonly message?: string;
}

const PYTHON = { fields: ["return_code", "error"] };

export const FAILURE_REPORTS: Readonly<Record<string, FailureReport>> = {
  shell_run: { fields: ["returncode", "error"] },
  execute_python_code: PYTHON,
  execute_python_script: PYTHON,
  web_fetch_urls: { fields: ["error", "handle"], lists: ["results"] },
  extract_text_from_files: { fields: ["error"], lists: ["results"] },
  web_fetch_and_parse_urls: { fields: ["error"], lists: ["downloaded", "extracted"] },
  http_request: { fields: ["status", "http_error"], message: "http_error" },
};

/** The failure that a tool's result reports, if any. */
export function failureIn(tool: string, result: Value): string | undefined {
  if (globalThis.SPEXC_NO_TOOLS) return undefined;
  const report = lookUp(FAILURE_REPORTS, tool);
  if (!report || !isMap(result)) return undefined;
  const items = report.lists?.flatMap((name) => [result[name]].filter(isList).flat()) ?? [result];
  const failures = items
    .filter(isMap)
    .map((item): ValueMap =>
      report.message ? { error: item[report.message] ?? null, output: item["body"] ?? "" } : item,
    )
    .filter((item) => item["error"] ?? exitCodeIn(item));
  if (failures.length === 0) return undefined;
  return `${failures.map(describeFailure).join("; ")}\nTo go on after this, read the result's \`${report.fields[0]}\` in the program.`;
}

function exitCodeIn({ returncode, return_code }: ValueMap): Value {
  return returncode ?? return_code ?? 0;
}

function describeFailure(item: ValueMap): string {
  const {
    error = `exited with code ${show(exitCodeIn(item))}`,
    url,
    file_path,
    output,
    stdout = "",
    stderr,
  } = item;
  const printed = show(output ?? (stderr || stdout)).trim();
  const subject = url ?? file_path;
  const end = printed.slice(-SHOWN_CHARACTERS).replace(/^\p{Surrogate}/u, "");
  return `${subject ? `${show(subject)}: ` : ""}${show(error)}${end && `:\n${end}`}`;
}
