import { dirname } from "node:path";
import { folded } from "../../runtime/files/portable.js";
import type { Knowledge } from "../../runtime/tools/knowledge/index.js";
import type { Span } from "../1-parse/source.js";
import type { CustomTools } from "../3-ir/custom-tools.js";
import { usableTools } from "../4-analyze/analyses/needs.js";
import type { ReorderRules } from "../5-optimize/reorder-rules.js";
import { versionsOf } from "../5-optimize/scheduled.js";
import { reportInto, type Diagnostic, type Report } from "../diagnostics/diagnostic.js";
import type { CheckedChatbot, CheckedProgram } from "../project.js";
import { bundleFunctions } from "./bundle/functions.js";
import { bundle, workflowLauncher, type BundleForm, type Launcher } from "./bundle/index.js";
import type { ChatProbes } from "./chatbot/file.js";
import { emitChatbot } from "./chatbot/index.js";
import { knowledgeOf } from "./chatbot/knowledge.js";
import { chatbotLauncher } from "./chatbot/launcher.js";
import { customToolsOf, workflowsOf } from "./chatbot/tools.js";
import { Layout } from "./layout.js";
import { emitChatbotLean } from "./lean/chatbot.js";
import { emitLean } from "./lean/index.js";
import { analysesOf, reorderRulesOf } from "./together.js";
import { emitTypeScript } from "./typescript/index.js";
import type { EmittedModule } from "./typescript/module.js";
import type { Probes } from "./typescript/probes.js";

export interface OutputFile {
  /** In the out folder, with `/` between its parts. */
  readonly path: string;
  readonly text: string;
  readonly kind: "typescript" | "source-map" | "lean" | "bundle";
  /** The file that it was made from. */
  readonly source: Span;
  /** Of a bundle. */
  readonly assets?: Assets;
}

/** What a bundle holds of files that the compiler's `FileReader` has not read. */
export interface Assets {
  /** The program's own functions, with all that they import. */
  readonly functions: string;
  readonly knowledge: Knowledge["bases"];
}

export interface EmitResult {
  readonly files: readonly OutputFile[];
  readonly diagnostics: readonly Diagnostic[];
}

export interface EmitOptions {
  readonly bundles?: BundleForm | "none";
  /** Whether to write the Lean files, as it does by default. */
  readonly lean?: boolean;
  readonly probes?: Probes & ChatProbes;
  /** Those of an earlier build of the same program, in place of what the disk holds. */
  readonly assets?: Assets;
}

/** Turns programs that have no errors into files. */
export async function emit(
  programs: readonly (CheckedProgram | CheckedChatbot)[],
  { bundles = "standalone", lean = true, probes, assets }: EmitOptions = {},
): Promise<EmitResult> {
  const diagnostics: Diagnostic[] = [];
  const report = reportInto(diagnostics);
  const analyses = analysesOf(programs);
  const reorderRules = reorderRulesOf(programs);
  const modules = analyses.flatMap(({ program }) => program.workflows).filter(({ isEntry }) => !isEntry);
  const called = new Set(modules.map(({ file }) => file.path));
  const partsOf = (program: CheckedProgram | CheckedChatbot): Parts =>
    "chatbot" in program
      ? chatbotParts(bundles === "importable" ? program : anywhere(program), reorderRules, called, probes)
      : workflowParts(program, reorderRules, probes);
  const emitted = await Promise.all(
    programs.map((each) => outputOf(partsOf(each), bundles, lean, report, assets)),
  );
  const files = new Map<string, OutputFile>();
  for (const file of emitted.flat()) {
    // Some file systems take two spellings for one name.
    const earlier = files.get(folded(file.path));
    if (!earlier) files.set(folded(file.path), file);
    else if (earlier.text !== file.text && file.kind === "typescript") {
      report("output-conflict", file.source, `Two different modules would be written to \`${file.path}\`.`, {
        help: "Rename one, or build the folder that holds both, so that its tree is mirrored.",
        related: [{ span: earlier.source, message: "the other one" }],
      });
    }
  }
  return { files: [...files.values()], diagnostics };
}

/** The bundle alone, for running a program. It has no text if there are diagnostics. */
export async function emitBundle(
  program: CheckedProgram | CheckedChatbot,
  form: BundleForm,
  options: Pick<EmitOptions, "probes" | "assets"> = {},
): Promise<Partial<OutputFile> & { diagnostics: readonly Diagnostic[] }> {
  const { files, diagnostics } = await emit([program], { ...options, bundles: form, lean: false });
  return diagnostics.length > 0
    ? { diagnostics }
    : { ...files.find(({ kind }) => kind === "bundle"), diagnostics };
}

/** What the two languages each supply. */
interface Parts {
  /** The program's own is the first. */
  readonly modules: readonly EmittedModule[];
  readonly tools: CustomTools;
  lean(): string;
  knowledge(report: Report): Promise<Assets["knowledge"]>;
  launcher(assets: Assets): Launcher;
}

function workflowParts(
  { analysis, root }: CheckedProgram,
  reorderRules: ReorderRules,
  probes?: Probes,
): Parts {
  const layout = new Layout(root);
  const versions = versionsOf(analysis, reorderRules);
  return {
    modules: emitTypeScript(versions.overlapped, layout, probes),
    lean: () => emitLean(versions, layout).text,
    tools: usableTools(analysis),
    knowledge: async () => [],
    launcher: () => workflowLauncher(analysis),
  };
}

/** The name of the folder that is built differs between checkouts, so it stays out of the output. */
function anywhere(checked: CheckedChatbot): CheckedChatbot {
  const { chatbot, root, path } = checked;
  return chatbot.isNamedByFolder && dirname(path) === root
    ? { ...checked, chatbot: { ...chatbot, name: "agents" } }
    : checked;
}

function chatbotParts(
  checked: CheckedChatbot,
  reorderRules: ReorderRules,
  called: ReadonlySet<string>,
  probes?: ChatProbes,
): Parts {
  const { chatbot, root } = checked;
  const layout = new Layout(root, called);
  return {
    modules: [
      emitChatbot(chatbot, layout, probes),
      ...workflowsOf(chatbot).flatMap((analysis) =>
        emitTypeScript(versionsOf(analysis, reorderRules).overlapped, layout),
      ),
    ],
    lean: () => emitChatbotLean(checked).text,
    tools: customToolsOf(chatbot),
    knowledge: (report) => knowledgeOf(chatbot, report),
    launcher: ({ knowledge }) => chatbotLauncher(chatbot, knowledge),
  };
}

async function outputOf(
  parts: Parts,
  form: BundleForm | "none",
  lean: boolean,
  report: Report,
  given: Assets | undefined,
): Promise<OutputFile[]> {
  const { modules, tools } = parts;
  const { path, span: source } = modules[0]!;
  const stem = path.replace(/\.ts$/, "");
  const files = modules.flatMap(filesOf);
  if (lean) files.push({ path: `${stem}.lean`, text: parts.lean(), kind: "lean", source });
  if (form === "none") return files;
  const functions = given?.functions ?? (await bundleFunctions(tools.files, report));
  if (functions === undefined) return files;
  const assets = given ?? { functions, knowledge: await parts.knowledge(report) };
  const text = await bundle(parts.launcher(assets), modules, functions, form);
  return [...files, { path: `${stem}.mjs`, text, kind: "bundle", source, assets }];
}

function filesOf({ path, text, sourceMap, span }: EmittedModule): OutputFile[] {
  return [
    { path, text, kind: "typescript", source: span },
    { path: `${path}.map`, text: sourceMap, kind: "source-map", source: span },
  ];
}
