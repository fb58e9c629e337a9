import { DEFAULT_MODELS, lookUp, show, type ToolRequest, type Value, type ValueMap } from "../core/index.js";
import type { Env } from "../files/env.js";
import type { Target } from "../model/model.js";
import { OPENAI } from "../model/providers.js";
import type { ToolName } from "./types.js";

type Choice = (env: Env, given: ValueMap, override: Target | undefined) => Target | undefined;

/** The tools that ask a model, each with the one that it asks. To a budget and to `check --cost`, a call of one is a model call. */
export const PAID_TOOLS = {
  analyze_screenshot: (env: Env, _: object, override: Target | undefined): Target =>
    adviser(env["VISION_MODEL"], override, env),
  ask_ai_expert: (env: Env, { model }: { model?: Value }, override: Target | undefined): Target =>
    adviser(model, override, env),
  generate_figure: (env: Env): Target => ({
    model: `gemini/${env["GEMINI_IMAGE_MODEL"] || DEFAULT_MODELS.image}`,
  }),
  search_documents: ({ SPEXC_EMBEDDING_MODEL: model }: Env): Target | undefined =>
    model ? { model } : undefined,
} satisfies { [Name in ToolName]?: Choice };

export function modelAskedBy(
  { name, arguments: given }: ToolRequest,
  env: Env,
  modelOverride?: Target,
): Target | undefined {
  return lookUp<Choice>(PAID_TOOLS, name)?.(env, given, modelOverride);
}

/** A model may choose the name, so the name does not choose the server. */
function adviser(named: Value | undefined, override: Target | undefined, env: Env): Target {
  if (override && !named) return override;
  return { model: show(named || DEFAULT_MODELS.adviser), apiBase: env["OPENAI_BASE_URL"] || OPENAI.address };
}
