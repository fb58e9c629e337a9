import { entriesIn, type YamlNode, type YamlScalar } from "../../../compiler/1-parse/yaml.js";
import type { Program } from "../../../compiler/3-ir/workflow.js";
import { Analysis } from "../../../compiler/4-analyze/index.js";
import type { ValueMap } from "../../../runtime/core/index.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { LoneStep } from "../../preview/alone.js";
import { isKnown, type Reading } from "../reading.js";
import { valueOf } from "../values.js";

/** The program of a test's `step`, and its inputs. */
export function readLoneStep(
  { program, report }: Reading<Program>,
  { text, span }: YamlScalar,
  node: YamlNode | undefined,
): { analysis: Analysis; inputs: ValueMap } | undefined {
  try {
    const step = new LoneStep(new Analysis(program), text);
    const given = entriesIn(node).filter(({ key }) =>
      isKnown(key, [...step.variables.keys()], "The step reads no variable", report),
    );
    const { analysis, placeholders } = step.given(given.map(({ key }) => key.text));
    for (const name of placeholders)
      report("test-invalid", span, `The step needs \`${name}\` in \`inputs\`.`);
    return {
      analysis,
      inputs: Object.fromEntries(given.map((entry) => [entry.key.text, valueOf(entry.node)])),
    };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return void report("test-invalid", span, `\`${text}\` is not the name or id of one model step.`, {
      help: error.message,
    });
  }
}
