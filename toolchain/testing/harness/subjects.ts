/** Builds the programs under test, with probes for coverage. */

import { dirname } from "node:path";
import type { Agent, Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import { declaredTools } from "../../../compiler/3-ir/custom-tools.js";
import { BUILT_IN_TOOLS } from "../../../compiler/3-ir/tools.js";
import type { Program } from "../../../compiler/3-ir/workflow.js";
import { mayUseAnyTool, toolsNamed, usableTools } from "../../../compiler/4-analyze/analyses/needs.js";
import type { Analysis } from "../../../compiler/4-analyze/index.js";
import { builtInsCalledBy, workflowsOf } from "../../../compiler/6-emit/chatbot/tools.js";
import type { CheckedChatbot, CheckedProgram } from "../../../compiler/project.js";
import type { ToolSpec } from "../../../runtime/core/index.js";
import type { Tool } from "../../../runtime/tools/define.js";
import { FAMILIES } from "../../../runtime/tools/families.js";
import { installed } from "../../../runtime/tools/installed.js";
import { specOf } from "../../../runtime/tools/parameters.js";
import { loadProgram, type LoadedChatbot, type LoadedProgram } from "../../system/load.js";
import { ChatSites } from "../chat/sites.js";
import { Coverage } from "../coverage.js";
import { StepSites, type StepSite } from "../sites.js";

export interface WorkflowSubject extends LoadedProgram {
  readonly program: Program;
  /** Every tool that the workflow can use, whatever keys and programs this machine has. */
  readonly tools: readonly ToolSpec[];
  /** Records that a probe was reached, and returns its site. */
  reach(probe: number): StepSite | undefined;
}

export interface ChatSubject extends LoadedChatbot {
  readonly program: Chatbot;
  readonly folder: string;
  readonly builtIn: readonly ToolSpec[];
  reach(probe: number): void;
}

export async function workflowSubject(checked: CheckedProgram, coverage: Coverage): Promise<WorkflowSubject> {
  const { analysis } = checked;
  const sites = new StepSites();
  const loaded = await loadProgram(checked, sites);
  const own = declaredTools(usableTools(analysis)).map(({ spec }) => spec);
  const tools = [...(await builtInSpecs(toolsOffered(analysis))), ...own];
  return { ...loaded, program: analysis.program, tools, reach: coverage.track(sites.all) };
}

/** It adds nothing to the coverage. `analysis` may be that of one step alone. */
export function uncountedSubject(
  checked: CheckedProgram,
  analysis: Analysis = checked.analysis,
): Promise<WorkflowSubject> {
  return workflowSubject({ ...checked, analysis }, new Coverage());
}

export async function chatSubject(
  checked: CheckedChatbot,
  coverage: Coverage,
  model: "mock" | "real" = "mock",
): Promise<ChatSubject> {
  const sites = new ChatSites();
  const program = withoutNetwork(checked.chatbot, model);
  const loaded = await loadProgram({ ...checked, chatbot: program }, sites);
  const builtIn = await builtInSpecs([
    ...builtInsCalledBy(program),
    ...workflowsOf(program).flatMap(toolsOffered),
  ]);
  return { ...loaded, program, folder: dirname(checked.path), builtIn, reach: coverage.track(sites.all) };
}

/** Removes every URL but that of a real model, so that a search cannot fetch a page or request embeddings. */
function withoutNetwork(chatbot: Chatbot, model: "mock" | "real"): Chatbot {
  const { method, translates, maxToolCalls, chat } = chatbot.settings;
  const offline = (agent: Agent): Agent =>
    agent.kind === "kb" ? { ...agent, sources: agent.sources.filter(({ kind }) => kind !== "url") } : agent;
  return {
    ...chatbot,
    agents: new Map([...chatbot.agents].map(([name, agent]) => [name, offline(agent)])),
    settings: {
      method,
      translates,
      maxToolCalls,
      chat: model === "real" ? chat : { ...chat, server: undefined, apiKey: undefined, headers: {} },
    },
  };
}

function toolsOffered(analysis: Analysis): readonly string[] {
  return mayUseAnyTool(analysis) ? BUILT_IN_TOOLS : toolsNamed(analysis);
}

async function builtInSpecs(names: readonly string[]): Promise<ToolSpec[]> {
  const specs = Object.entries(FAMILIES).flatMap(([family, { tools }]) =>
    tools
      .filter((name) => names.includes(name))
      .map(async (name) => {
        const tool = (await installed<{ tools: Record<string, Tool> }>(family)()).tools[name];
        return tool ? [specOf(name, tool)] : [];
      }),
  );
  return (await Promise.all(specs)).flat();
}
