import { isYamlPath, type Sources } from "../../1-parse/sources.js";
import { entriesIn, entryOf, scalarAt, type YamlNode } from "../../1-parse/yaml.js";
import { isWorkflow } from "../agentspex/workflow.js";

const AGENT_TYPE = /\b(?:flow|llm|kb|ensemble|external)[ _-]?agent\b/i;

/** Whether a file is meant as a chatbot. One that does not parse is judged by its text. */
export function isChatbot(sources: Sources, path: string): boolean {
  const text = sources.open(path)?.text.replaceAll("\0", "") ?? "";
  if (!isYamlPath(path) || !/agent|^main:/im.test(text)) return false;
  const root = sources.peek(path);
  if (!root)
    return (
      new RegExp(`(^[ \\t]|[{,])[ \\t]*["']?type["']?: *["']?${AGENT_TYPE.source}`, "im").test(text) &&
      !/^goal:/m.test(text)
    );
  const main = entryOf(root, "main")?.node;
  if (isAgent(main) || (entryOf(main, "steps") && /^flow/i.test(typeOf(main)))) return true;
  return !isWorkflow(root) && entriesIn(root).some(({ node }) => isAgent(node));
}

function isAgent(node: YamlNode | undefined): boolean {
  return AGENT_TYPE.test(typeOf(node));
}

function typeOf(node: YamlNode | undefined): string {
  return scalarAt(node, "type")?.text ?? "";
}
