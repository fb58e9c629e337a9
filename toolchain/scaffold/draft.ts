import { dirname } from "node:path";
import { Sources } from "../../compiler/1-parse/sources.js";
import { entryOf } from "../../compiler/1-parse/yaml.js";
import { reportInto, tidy, type Diagnostic } from "../../compiler/diagnostics/diagnostic.js";
import { check, type CheckedProgram } from "../../compiler/project.js";
import { printable } from "../../runtime/hosts/display.js";

export interface Draft {
  readonly text: string;
  readonly program?: CheckedProgram;
  /** Its errors and warnings. */
  readonly problems: readonly Diagnostic[];
}

/** They name code to run, which is for a person to add. */
const REFUSED_KEYS = ["mcp_servers", "tools"];

/** The longest code fence of a reply, or all of it. Control characters are replaced, so that none can hide text in a terminal. */
export function yamlIn(reply: string): string {
  const fences = Array.from(
    reply.matchAll(/^(`{3,})[^`\n]*\n([^]*?)(?:^\1\s*$|(?![^]))/gm),
    (fence) => fence[2] ?? "",
  );
  const text = fences.toSorted((a, b) => b.length - a.length)[0] ?? reply;
  return `${printable(text)
    .replace(/[\u202A-\u202E\u2066-\u2069]/g, "?")
    .trim()}\n`;
}

/** The checker is shown this one text and no disk, so a draft can neither load a file nor have one quoted to the model. */
export function checkDraft(path: string, text: string): Draft {
  const sources = new Sources({ read: (asked) => (asked === path ? text : undefined), list: () => [] });
  const refusals: Diagnostic[] = [];
  for (const name of REFUSED_KEYS) {
    const key = entryOf(sources.peek(path), name)?.key;
    if (key)
      reportInto(refusals)("key-unknown", key.span, `A draft cannot have \`${name}\`.`, {
        help: "Use the built-in tools, and list them in `config.enabled_tools`.",
      });
  }
  if (refusals.length > 0) return { text, problems: tidy(refusals) };
  const { programs, diagnostics } = check([{ path, root: dirname(path) }], sources, { insist: true });
  return { text, program: programs[0], problems: diagnostics.filter(({ severity }) => severity !== "note") };
}
