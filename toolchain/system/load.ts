import { pathToFileURL } from "node:url";
import { emitBundle, type Assets, type EmitOptions } from "../../compiler/6-emit/index.js";
import { formatDiagnostics } from "../../compiler/diagnostics/formats/index.js";
import type { CheckedChatbot, CheckedProgram } from "../../compiler/project.js";
import type { Chatbot, Workflow } from "../../runtime/core/index.js";
import type { ChatBundle } from "../../runtime/hosts/chat/options.js";
import { codeIn } from "../../runtime/hosts/cli/process.js";
import type { Bundle } from "../../runtime/hosts/setup/bundle.js";
import { shortHash } from "../../runtime/journal/hash.js";
import { placeBundle } from "./scratch.js";

export interface LoadedProgram {
  readonly workflow: Workflow;
  readonly bundle: Bundle;
  /** Changes when the program's code does. */
  readonly hash: string;
  readonly text: string;
  readonly assets: Assets;
}

export interface LoadedChatbot {
  readonly chatbot: Chatbot;
  readonly bundle: ChatBundle;
  readonly hash: string;
  readonly text: string;
  readonly assets: Assets;
}

/** Builds a program that has no errors, and imports it. It shares this process's runtime, so any host can run it. */
export function loadProgram(program: CheckedProgram, probes?: EmitOptions["probes"]): Promise<LoadedProgram>;
export function loadProgram(program: CheckedChatbot, probes?: EmitOptions["probes"]): Promise<LoadedChatbot>;
export function loadProgram(
  program: CheckedProgram | CheckedChatbot,
  probes?: EmitOptions["probes"],
): Promise<object> {
  return loadBundle(program, { probes });
}

export async function loadBundle<Loaded extends object>(
  program: CheckedProgram | CheckedChatbot,
  options: Pick<EmitOptions, "probes" | "assets">,
): Promise<Loaded> {
  const { text, assets, diagnostics } = await emitBundle(program, "importable", options);
  if (text === undefined)
    throw new Error(formatDiagnostics(diagnostics, "pretty", { base: process.cwd(), color: false }));
  const path = placeBundle(shortHash(text), text);
  return { ...(await import(pathToFileURL(path).href)), hash: hashOf(text), text, assets };
}

/** Of the code alone, so that it is the same wherever spexc and the source are. */
function hashOf(bundle: string): string {
  const code = codeIn(Buffer.from(bundle)).toString();
  return shortHash(code.replaceAll(/(from|import)"file:[^"]*\/dist\/runtime\//g, '$1"'));
}
