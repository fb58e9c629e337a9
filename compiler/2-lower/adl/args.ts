import type { Named } from "../../1-parse/source.js";
import { entriesIn, itemsOf, namesIn, type YamlNode } from "../../1-parse/yaml.js";
import type { DeclaredArg } from "../../3-ir/chatbot/index.js";
import { hasArg, SPECIAL_ARGS } from "../../3-ir/chatbot/references.js";
import { holdsFiles } from "../../3-ir/types.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { lowerType } from "../agentspex/declared-type.js";
import type { Scope } from "./scope.js";

/** `args`: names, and maps from names to types. */
export function lowerArgs(node: YamlNode | undefined, report: Report): DeclaredArg[] {
  return itemsOf(node).flatMap((item): DeclaredArg[] => {
    if (item.kind !== "map") return namesIn(item);
    return entriesIn(item).map(({ key: { text: name, span }, node: written }) => {
      if (SPECIAL_ARGS.has(name))
        report("value-invalid", span, `\`${name}\` is built in, and has its own type.`);
      const type = written.value === null ? undefined : lowerType(written, new Map(), report).type;
      if (type && holdsFiles(type)) report("type-invalid", written.span, "An arg cannot hold a file.");
      return { name, span, type: type?.kind === "any" && !type.description ? undefined : type };
    });
  });
}

export function lowerRemembered({ agent, report }: Scope, node: YamlNode | undefined): Named[] {
  return namesIn(node).filter(({ name, span }) => {
    if (hasArg(agent, name)) return true;
    const known = agent.args.map((arg) => arg.name);
    if (!agent.isOpen)
      report("arg-unknown", span, `\`${agent.name}\` has no arg \`${name}\`.`, suggest(name, known));
    return false;
  });
}
