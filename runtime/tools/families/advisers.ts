import * as z from "zod/mini";
import type { Message } from "../../core/index.js";
import type { Call, Family, Need } from "../define.js";
import { askJson, type Service } from "../net/service.js";

const OPENAI: Service = {
  name: "The model's server",
  urlVariable: "OPENAI_BASE_URL",
  defaultUrl: "https://api.openai.com/v1",
  pace: { intervalMs: 0, concurrency: 4 },
  key: { variable: "OPENAI_API_KEY", header: "authorization", prefix: "Bearer " },
};
const MODEL_SERVER: Need = {
  label: "`OPENAI_API_KEY` or `OPENAI_BASE_URL`",
  check({ options: { env } }) {
    if (!env["OPENAI_API_KEY"] && !env["OPENAI_BASE_URL"]) throw new Error("OPENAI_API_KEY is not set");
  },
};
const DEFAULT_MODEL = "gpt-4o";
const LARGEST_IMAGE_MB = 20;
const IMAGE_TYPES = { png: /^\x89PNG/, jpeg: /^\xFF\xD8\xFF/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

const COMPLETION = z.object({
  choices: z.array(
    z.object({ finish_reason: z.nullish(z.string()), message: z.object({ content: z.nullish(z.string()) }) }),
  ),
});

// These pay for a model that the run's budget does not count, so a step gets them only by naming them.
export const tools: Family = {
  analyze_screenshot: {
    description: "Ask a vision model a question about a PNG, JPEG, GIF or WebP file.",
    onlyWhenNamed: true,
    needs: [MODEL_SERVER],
    async run({ file_path, query }, call) {
      const bytes = call.workspace.read(file_path);
      const start = bytes.toString("latin1", 0, 12);
      const [type] = Object.entries(IMAGE_TYPES).find(([, signature]) => signature.test(start)) ?? [];
      if (!type) throw new Error(`${file_path} is not a PNG, JPEG, GIF or WebP image`);
      if (bytes.length > LARGEST_IMAGE_MB * 2 ** 20)
        throw new Error(`${file_path} is larger than ${LARGEST_IMAGE_MB} MB`);
      const content = [
        { type: "text", text: query },
        { type: "image_url", image_url: { url: `data:image/${type};base64,${bytes.toString("base64")}` } },
      ] as const;
      return {
        response: await complete(
          call.options.env["VISION_MODEL"] || DEFAULT_MODEL,
          [{ role: "user", content }],
          call,
        ),
      };
    },
  },

  ask_ai_expert: {
    description: "Put a chemistry question to a second model.",
    parameters: { model: `Default ${DEFAULT_MODEL}` },
    onlyWhenNamed: true,
    needs: [MODEL_SERVER],
    async run({ question, model = DEFAULT_MODEL }, call) {
      const role = "You are an expert chemist. Reason with care, and say where you are unsure.";
      const messages = [
        { role: "system", content: role },
        { role: "user", content: question },
      ] as const;
      return { output: await complete(model, messages, call) };
    },
  },
};

async function complete(model: string, messages: readonly Message[], call: Call): Promise<string> {
  const request = { path: "/chat/completions", json: { model, messages }, timeoutMs: 600_000 };
  const [choice] = (await askJson(OPENAI, request, COMPLETION, call)).choices;
  const ending = choice?.finish_reason ?? "stop";
  if (!choice?.message.content || ["length", "content_filter"].includes(ending))
    throw new Error(`${model} gave no whole answer (finish reason: ${ending})`);
  return choice.message.content;
}
