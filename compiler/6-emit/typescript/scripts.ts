import { isUnknown } from "../../3-ir/types.js";
import type { Script, Slot } from "../../4-analyze/scripts/index.js";
import { array, atom, lambda, string, templateLiteral, type Code } from "./code.js";
import { emit, emitInJson, typeOf } from "./expressions.js";
import type { ModuleFile } from "./file.js";

/** A template literal in which each value is escaped for its place. */
export function emitScript(file: ModuleFile, { parts, delimiters, isTyped }: Script): Code {
  const suffix = delimiters.length > 0 ? file.identifiers.claim("suffix", "delimiter suffix") : "";
  const text = templateLiteral(
    parts.map((part) =>
      part === null ? atom(suffix) : typeof part === "string" ? part : emitNested(file, part),
    ),
  );
  const whole = suffix
    ? file.helper("withHeredocs", array(delimiters.map(string)), lambda([suffix], text))
    : text;
  return isTyped ? file.helper("typeable", whole) : whole;
}

function emitNested(file: ModuleFile, slot: Slot): Code {
  return (slot.outer ?? []).reduce(
    (code, quoting) => file.helper("shellText", code, string(quoting)),
    emitSlot(file, slot),
  );
}

function emitSlot(file: ModuleFile, { value, escape, quoting = "none", isJson }: Slot): Code {
  const code = isJson ? emitInJson(file, value) : emit(file, value);
  // As in an expression, untyped text that holds a literal acts as that literal.
  if (escape === "pythonValue" || escape === "pythonBase")
    return file.helper(escape, isUnknown(typeOf(file, value)) ? file.helper("unpack", code) : code);
  return file.helper(escape, code, quoting === "none" ? undefined : string(quoting));
}
