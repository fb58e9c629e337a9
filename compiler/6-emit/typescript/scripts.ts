import { isUnknown } from "../../3-ir/types.js";
import type { Script, Slot } from "../../4-analyze/scripts/script.js";
import { atom, lambda, templateLiteral, type Code } from "./code.js";
import { emit, emitInJson } from "./expressions.js";
import type { ModuleFile } from "./file.js";

/** A template literal in which each value is escaped for its place. */
export function emitScript(file: ModuleFile, { parts, delimiters, isTyped }: Script): Code {
  const suffix = delimiters.length > 0 ? file.identifiers.claim("suffix", "delimiter suffix") : "";
  const text = templateLiteral(
    parts.map((part) =>
      part === null ? atom(suffix) : typeof part === "string" ? part : emitSlot(file, part),
    ),
  );
  const whole = suffix ? file.helper("withHeredocs", delimiters, lambda([suffix], text)) : text;
  return isTyped ? file.helper("typeable", whole) : whole;
}

function emitSlot(file: ModuleFile, { value, escape, quoting, outer = [], isJson }: Slot): Code {
  const code = isJson ? emitInJson(file, value) : emit(file, value);
  // As in an expression, untyped text that holds a literal acts as that literal.
  const isParsed = (escape === "pythonValue" || escape === "pythonBase") && isUnknown(file.typing.of(value));
  const escaped = file.helper(
    escape,
    isParsed ? file.helper("unpack", code) : code,
    quoting === "none" ? undefined : quoting,
  );
  return outer.reduce((inner, quotes) => file.helper("shellText", inner, quotes), escaped);
}
