import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

/** Fields that only a wire format has. Names such as `max_tokens` are also part of the language, in `model_kwargs`. */
const WIRE_NAMES =
  /\b(tool_calls|tool_call_id|tool_choice|image_url|input_image|output_text|call_id|function_call(_output)?|finish_reason|response_format|json_schema|json_object|stream_options|reasoning_content|extra_content|thought_signature|completion_tokens|cached_tokens|prompt_cache_(key|breakpoint)|tool_use_id|input_schema|stop_reason|output_config|budget_tokens|chat\/completions)\b/g;

/** The clients of the formats, and the server of one. */
const WIRE_FOLDERS = ["runtime/model/protocols/", "runtime/hosts/server/completions/"];

/** Files that use some of the same words for something else. */
const OTHER_USES = {
  // The stored format of journals and conversations.
  "runtime/core/stored-messages.ts": ["tool_call_id", "tool_calls", "image_url"],
  // What models write in the text of a reply.
  "runtime/core/replies/written-calls.ts": ["tool_calls", "function_call", "tool_call_id"],
  // Keys of `model_kwargs` that the language ignores.
  "runtime/core/steps/request-settings.ts": ["tool_choice", "stream_options"],
  // The flag `--budget-tokens`, in an evaluation's settings.
  "toolchain/eval/settings-file/read.ts": ["budget_tokens"],
  "toolchain/eval/settings-file/schema.ts": ["budget_tokens"],
};

test("the fields of a wire format are named only where it is read and written", () => {
  const uses = ["compiler", "runtime", "studio", "toolchain"]
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map(
        (path) => `${folder}/${path.replaceAll("\\", "/")}`,
      ),
    )
    .filter((path) => /\.tsx?$/.test(path) && !WIRE_FOLDERS.some((folder) => path.startsWith(folder)))
    .map((path) => {
      const names = new Set(readFileSync(path, "utf8").match(WIRE_NAMES));
      // In a test file, this key lists the expected calls.
      if (/^toolchain\/(testing|saved-runs)\//.test(path)) names.delete("tool_calls");
      return [path, [...names]] as const;
    });
  expect(Object.fromEntries(uses.filter(([, names]) => names.length > 0))).toEqual(OTHER_USES);
});
