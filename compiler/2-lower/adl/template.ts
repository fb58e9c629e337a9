import { locate, type LocatedText } from "../../1-parse/scalar-text.js";
import { reportTemplateBlocks, unescapeTags } from "../../1-parse/template-blocks.js";
import { parseChatbotTemplate } from "../../1-parse/template.js";
import type { Range } from "../../1-parse/tokens.js";
import { mentionsIn } from "../../1-parse/unbraced.js";
import type { YamlScalar } from "../../1-parse/yaml.js";
import type { Template } from "../../3-ir/chatbot/index.js";
import { readOf } from "../../3-ir/chatbot/references.js";
import { apply, literal } from "../../3-ir/expression.js";
import type { Scope } from "./scope.js";

export function lowerTemplate(scope: Scope, source: LocatedText): Template {
  if (!reportBlocks(scope, source))
    for (const { 0: written, 1: name = "", index } of source.text.matchAll(/\{\{ *([^\s{}]+) *\}\}/g))
      if (isArg(scope, name))
        reportAsText(scope, source, { name, start: index, end: index + written.length });
  const segments = parseChatbotTemplate(source.text, (start, end) =>
    scope.report(
      "placeholder-as-text",
      source.spanOf(start, end),
      "This `${` encloses no name, so it is text.",
      {
        help: "Write `${arg}`, or `$${` if the text is meant.",
      },
    ),
  );
  return segments.map((segment) => {
    if (segment.kind === "text") return segment.text;
    const start = source.text.indexOf(segment.name, segment.start + 2);
    const span = source.spanOf(start, start + segment.name.length);
    const reference = scope.reference(segment.name, span);
    // An unset arg is shown as nothing.
    return reference.kind === "arg" || reference.kind === "verified-user"
      ? apply("??", [readOf(reference), literal("", span)], span)
      : readOf(reference);
  });
}

/** Text that the user is shown word for word, where an arg's name would make no sense. */
export function lowerReply(scope: Scope, source: LocatedText): Template {
  for (const mention of mentionsIn(source.text.replace(/\{%[^]*/, "")))
    if (mention.isCode && isArg(scope, mention.name)) reportAsText(scope, source, mention);
  return lowerTemplate(scope, source);
}

/** Text that is no template, such as a description. */
export function lowerProse(scope: Scope, node: YamlScalar): string {
  reportBlocks(scope, locate(node));
  return unescapeTags(node.text);
}

function reportBlocks(scope: Scope, source: LocatedText): boolean {
  const help = "Choose the text with an `if` step, or build it in a function.";
  return reportTemplateBlocks(
    source,
    (name) => isArg(scope, name),
    () => help,
    scope.report,
  );
}

function isArg(scope: Scope, name: string): boolean {
  const found = scope.find(name, scope.agent.span);
  return found !== undefined && (found.kind !== "arg" || name.includes(".") || scope.isDeclared(name));
}

function reportAsText(
  { report }: Scope,
  source: LocatedText,
  { name, start, end }: Range & { name: string },
): void {
  report(
    "variable-as-text",
    source.spanOf(start, end),
    `\`${source.text.slice(start, end)}\` is sent as it is written, and not as the value of \`${name}\`.`,
    { help: `For the value, write \`\${${name}}\`.`, replacement: `\${${name}}` },
  );
}
