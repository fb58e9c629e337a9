import { basename, dirname } from "node:path";
import { DEFAULT_START, type Start } from "../runtime/core/index.js";
import { isTestPath, isYamlPath, type Sources } from "./1-parse/sources.js";
import { lowerChatbot } from "./2-lower/adl/chatbot.js";
import { isChatbot } from "./2-lower/adl/detect.js";
import type { Chatbot } from "./3-ir/chatbot/index.js";
import { checkChatbot } from "./4-analyze/chatbot/checks/index.js";
import { reportInto, type Diagnostic } from "./diagnostics/diagnostic.js";
import type { InputFile } from "./project.js";

export interface CheckedChatbot extends InputFile {
  readonly chatbot: Chatbot;
  /** The start that warnings and theorems about untrusted text assume. */
  readonly start: Start;
}

/** Checks the chatbots among the inputs, and those of the neighbours that an input is a part of. */
export function checkChatbots(
  inputs: readonly InputFile[],
  neighbours: readonly InputFile[],
  sources: Sources,
  start: Start = DEFAULT_START,
): { chatbots: CheckedChatbot[]; diagnostics: Diagnostic[] } {
  const given = new Set(inputs.map(({ path }) => path));
  const isChatbotFile = ({ path }: InputFile): boolean => !isTestPath(path) && isChatbot(sources, path);
  const parts = inputs.filter((input) => !isChatbotFile(input)).map(({ path }) => path);
  const near = neighbours.filter((each) => !given.has(each.path) && mayContain(each.path, parts, sources));
  const candidates = new Map([...near, ...inputs].filter(isChatbotFile).map((each) => [each.path, each]));

  // The edit may have removed the only function that made the file a part of the chatbot.
  const hasCodeBeside = (path: string): boolean =>
    parts.some((part) => dirname(part) === dirname(path) && /(\.py|tools\.ts)$/.test(part));
  const checked = [...candidates.values()]
    .map((input) => {
      const diagnostics: Diagnostic[] = [];
      const chatbot = lowerChatbot(sources, input.path, reportInto(diagnostics), start);
      if (chatbot) checkChatbot(chatbot, diagnostics, start);
      return { ...input, chatbot, diagnostics };
    })
    .filter(
      ({ path, chatbot }) =>
        given.has(path) ||
        chatbot?.files.some((file) => given.has(file.path)) ||
        chatbot?.customTools.paths.some((each) => given.has(each)) ||
        hasCodeBeside(path),
    );
  return {
    chatbots: checked.flatMap(({ path, root, chatbot }) => (chatbot ? [{ path, root, chatbot, start }] : [])),
    diagnostics: checked.flatMap(({ diagnostics }) => diagnostics),
  };
}

/** A quick test. Code may be imported from anywhere, but YAML is a part only if it lies beside the chatbot or that lists a workflow. */
function mayContain(chatbot: string, parts: readonly string[], sources: Sources): boolean {
  const isItsConfig = (part: string): boolean =>
    dirname(part) === dirname(chatbot) && basename(part).startsWith("config.");
  return parts.some(
    (part) => !isYamlPath(part) || /\.ya?ml\b/i.test(sources.open(chatbot)?.text ?? "") || isItsConfig(part),
  );
}
