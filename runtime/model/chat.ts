import OpenAI from "openai";
import type { ModelRequest } from "../core/index.js";
import type { Model } from "./model.js";
import { acceptsTemperature } from "./models.js";

type Env = Readonly<Record<string, string | undefined>>;

/** Models behind Chat Completions. */
export function chatModel(env: Env): Model {
  const clientFor = ({ model, apiBase }: Pick<ModelRequest, "model" | "apiBase">): OpenAI => {
    const baseURL = apiBase ?? env["OPENAI_BASE_URL"];
    const apiKey = apiBase === undefined ? env["OPENAI_API_KEY"] : undefined;
    if (!apiKey && !baseURL) throw new Error(`the model ${model} needs a key: set OPENAI_API_KEY`);
    return new OpenAI({ baseURL, apiKey: apiKey ?? "none", organization: null, project: null });
  };
  return {
    checkReady: (target) => void clientFor(target),
    contextWindow: () => 128_000,
    hasPrice: () => false,
    async ask({ request }, signal) {
      const { model, temperature, fields, messages, tools, format } = request;
      const body = {
        model: model.replace(/^openai\//, ""),
        messages,
        ...fields,
        ...(temperature !== undefined && acceptsTemperature(model, temperature) && { temperature }),
        ...(tools.length > 0 && {
          tools: tools.map(({ name, description, parameters }) => ({
            type: "function",
            function: { name, description, parameters },
          })),
        }),
        ...(format && {
          response_format: {
            type: "json_schema",
            json_schema: { name: "reply", strict: true, schema: format },
          },
        }),
      };
      const { choices, usage } = await clientFor(request).post<OpenAI.ChatCompletion>("/chat/completions", {
        body,
        signal,
      });
      const [choice] = choices;
      if (
        !choice ||
        choice.finish_reason === "length" ||
        choice.finish_reason === "content_filter" ||
        choice.message.refusal
      ) {
        throw new Error(
          `the reply is incomplete (${choice?.message.refusal ?? choice?.finish_reason ?? "it has no choices"})`,
        );
      }
      const message = {
        ...choice.message,
        tool_calls: choice.message.tool_calls?.filter((call) => call.type === "function"),
      };
      return {
        message,
        usage: usage && { inputTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens },
      };
    },
  };
}
