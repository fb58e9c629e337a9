import { entriesIn, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import { workflowJsonSchema } from "../../../compiler/2-lower/agentspex/json-schema.js";
import { isWorkflow } from "../../../compiler/2-lower/agentspex/workflow.js";
import { Grammar } from "../grammar.js";

let grammar: Grammar | undefined;

/** Undefined for another tool's YAML. An incomplete file counts while all its keys are a workflow's. */
export function workflowGrammarFor(root: YamlNode | undefined, isBeingTyped?: YamlNode): Grammar | undefined {
  grammar ??= new Grammar(workflowJsonSchema());
  const known = grammar.keysAt([]).map(({ name }) => name);
  const isBegun =
    root?.kind !== "list" &&
    entriesIn(root).every(({ key }) => key === isBeingTyped || known.includes(key.text));
  return isBegun || isWorkflow(root) ? grammar : undefined;
}
