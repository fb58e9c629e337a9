import { basename, sep } from "node:path";
import type { SourceFile, Span } from "../../compiler/1-parse/source.js";
import { entryOf, parseYaml, scalarAt, type YamlNode } from "../../compiler/1-parse/yaml.js";
import { pathOf } from "../../compiler/2-lower/prompt-files.js";
import { constantOf } from "../../compiler/3-ir/constant.js";
import type { ModelStep } from "../../compiler/3-ir/step.js";
import type { Analysis } from "../../compiler/4-analyze/index.js";
import { show } from "../../runtime/core/index.js";
import { findScalar } from "../ide/yaml-path.js";
import type { Path } from "../yaml-edit/index.js";

/** A `task` or a `step` as the author wrote it. */
export interface TunedStep {
  /** Its place among the program's steps of this kind, which is the same in every candidate. */
  readonly index: number;
  /** No other step has the same. */
  readonly label: string;
  readonly step: ModelStep;
  /** Leads to its keys in its file. */
  readonly path: Path;
  /** Absent if it is not written out. */
  readonly model?: string;
  /** `file` is absent if the text is in the YAML. */
  readonly instruction: { readonly text: string; readonly file?: SourceFile; readonly isShared: boolean };
  /** As written, if the author has one for it. */
  readonly system?: string;
  /** Where further examples go: a file, or the list in the YAML. Absent if the step can take none. */
  readonly examples?: SourceFile | "list" | "new file";
}

/** An alias or a module that is lowered twice gives several steps for one written one. */
export function tunedSteps({ configuredSteps, program }: Analysis): TunedStep[] {
  const promptFiles = program.workflows.flatMap(({ promptFiles: own }) => [...own]);
  const opened = (node: YamlNode | undefined): { file?: SourceFile; isShared: boolean } => {
    const uses = promptFiles.filter(([{ path }]) => node?.kind === "scalar" && path === pathOf(node));
    return {
      file: uses[0]?.[0],
      isShared: new Set(uses.flatMap(([, spans]) => spans.map(placeOf))).size > 1,
    };
  };
  const promptAt = (node: YamlNode): TunedStep["instruction"] => {
    const prompt = opened(scalarAt(node, "file"));
    return { ...prompt, text: prompt.file?.text ?? (node.kind === "scalar" ? node.text : "") };
  };
  const found = new Map<string, TunedStep>();
  const labels = new Set<string>();
  for (const { step, settings } of configuredSteps) {
    const { file, start } = step.span;
    if (step.kind !== "model" || found.has(placeOf(step.span))) continue;
    if (file.path.split(sep).includes("node_modules")) continue;
    const root = parseYaml(file, () => {});
    const keyword = findScalar(root, ({ span }) => span.start === start);
    const node = keyword && entryOf(keyword.parents[0], keyword.scalar.text)?.node;
    const written = entryOf(node, "instruction")?.node;
    if (!keyword || !written) continue;

    const system = ((!step.conversation && entryOf(node, "system_prompt")) || entryOf(root, "system_prompt"))
      ?.node;
    const rows = entryOf(node, "examples")?.node;
    const examples = opened(rows);
    const name = show(
      (step.name && constantOf(step.name)) ?? scalarAt(node, "save_as")?.text ?? `step ${step.id}`,
    );
    const label = labels.has(name) ? `${name} (${basename(file.path)}:${file.positionAt(start).line})` : name;
    const model = constantOf(settings.modelOf(step));
    labels.add(label);
    found.set(placeOf(step.span), {
      index: found.size,
      label,
      step,
      path: [...keyword.steps, keyword.scalar.text],
      model: model === undefined ? undefined : show(model),
      instruction: promptAt(written),
      system: system && promptAt(system).text,
      examples:
        step.conversation || examples.isShared
          ? undefined
          : (examples.file ?? (rows?.kind === "list" ? "list" : "new file")),
    });
  }
  return [...found.values()];
}

export function placeOf({ file, start }: Span): string {
  return `${file.path}:${start}`;
}
