import type { Named } from "../../../1-parse/source.js";
import type { Argument } from "../../../3-ir/step.js";
import { holdsFiles, type Type } from "../../../3-ir/types.js";
import { takesPath } from "../../../4-analyze/analyses/files.js";
import { scriptIn } from "../../../4-analyze/scripts/index.js";
import type { Code } from "../code.js";
import { conformed, emit, emitAs, emitChecked } from "../expressions.js";
import type { ModuleFile } from "../file.js";
import { emitScript } from "../scripts.js";

/** A value that the program gives a tool, for a parameter of this type. */
export function emitToolArgument(file: ModuleFile, tool: Named, argument: Argument, type: Type): Code {
  const { name, value } = argument;
  const script = scriptIn({ tool }, argument);
  if (script) return emitScript(file, script);
  const subject = `the argument \`${name}\``;
  if (holdsFiles(type)) return file.helper("withPaths", emitChecked(file, value, type, subject));
  const given = file.typing.of(value);
  if (takesPath({ tool }, name) && (holdsFiles(given) || (given.kind === "any" && !given.origin))) {
    const paths = file.helper("withPaths", emit(file, value));
    return type.kind === "string" ? file.helper("asText", paths) : conformed(file, paths, type, subject);
  }
  return type.kind === "string" ? emitAs(file, "text", value) : emitChecked(file, value, type, subject);
}
