import { obtain, show } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import { modulesOf, stepsIn } from "../../3-ir/walk.js";
import type { Program, TypeFile, Workflow } from "../../3-ir/workflow.js";
import type { Analysis } from "../../4-analyze/index.js";
import { guardOf } from "../../5-optimize/guard/plan.js";
import { hasQuotations } from "../../5-optimize/guard/quoting.js";
import { digestOf } from "../../support/digest.js";
import { reached } from "../../support/graphs.js";
import type { Layout } from "../layout.js";
import { docComment } from "./code.js";
import { emitCachePlan, emitExampleFiles, emitOwnTools, VERSION_MARK } from "./definition.js";
import { ModuleFile, TypedModule } from "./file.js";
import { emitFlowPlan, isFollowed } from "./labels.js";
import { writeModule, type EmittedModule } from "./module.js";
import type { Probes } from "./probes.js";
import { emitTypeModule, typeModule } from "./type-file.js";
import { emitWorkflow } from "./workflow.js";

/** One module for each workflow of a program that has no errors, the entry file's first, and then its files of types. */
export function emitTypeScript(analysis: Analysis, common: Layout, probes?: Probes): EmittedModule[] {
  const { program } = analysis;
  const guard = guardOf(analysis, (workflow) => common.sourceOf(workflow));
  const layout = common.withCopiesFor(
    program.entry,
    withCallers(
      program,
      (each) => isFollowed(guard, each) || (program.isQuoted === true && hasQuotations(each)),
    ),
  );
  const typeModules = new Map<string, TypedModule>();
  const moduleOf = (typeFile: TypeFile): TypedModule =>
    obtain(typeModules, typeFile.file.path, () => typeModule(typeFile, layout));
  const modules = program.workflows.map((workflow) =>
    emitModule(new ModuleFile(workflow, analysis, layout, moduleOf, probes, guard)),
  );
  for (const file of typeModules.values()) modules.push(emitTypeModule(file));
  // The first line holds the source's path, which must not affect the version.
  const version = digestOf(modules.map(({ text }) => text.slice(text.indexOf("\n"))).join(""));
  return modules.map((module, index) =>
    index > 0
      ? module
      : { ...module, text: module.text.replace(`version: "${VERSION_MARK}"`, `version: "${version}"`) },
  );
}

/** The workflows that pass the test, and those that import them. */
function withCallers({ workflows }: Program, isWanted: (workflow: Workflow) => boolean): Set<Workflow> {
  return reached(workflows.filter(isWanted), (callee) =>
    workflows.filter(({ body }) =>
      stepsIn(body)
        .flatMap(modulesOf)
        .some(({ module }) => module === callee),
    ),
  );
}

function emitModule(file: ModuleFile): EmittedModule {
  const { workflow } = file;
  const exportName = file.exportOf(workflow);
  const body = [`export const ${exportName} = `, emitWorkflow(file).doc, ";"];
  const ending = [
    inputTypeOf(file, exportName),
    emitOwnTools(file),
    emitCachePlan(file),
    emitFlowPlan(file),
    emitExampleFiles(file),
  ]
    .filter(Boolean)
    .join("\n\n");
  const declarations = [...file.declarations.values()];
  return writeModule(file, { exportName, declarations, summary: summaryOf(workflow), body, ending });
}

/** An application needs a name for the input of the workflow that it runs. */
function inputTypeOf(file: ModuleFile, exportName: string): string | undefined {
  if (!file.workflow.isEntry || file.analysis.liveness.inputsOf(file.workflow).length === 0) return undefined;
  const name = `${exportName.charAt(0).toUpperCase()}${exportName.slice(1).replace(/_$/, "")}Input`;
  return `export type ${file.identifiers.fresh(name)} = ${file.runtimeType("InputOf")}<typeof ${exportName}>;`;
}

function summaryOf({ goal }: Workflow): string {
  return docComment(show(constantOf(goal) ?? ""));
}
