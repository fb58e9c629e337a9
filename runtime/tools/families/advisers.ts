import { fixed, systemMessage, userMessage, varying, type Message } from "../../core/index.js";
import type { Model, Target } from "../../model/model.js";
import { servedModel } from "../../model/served.js";
import type { Call, Family } from "../define.js";
import { PAID_TOOLS } from "../paid.js";

const MAX_IMAGE_MB = 20;
const IMAGE_TYPES = { png: /^\x89PNG/, jpeg: /^\xFF\xD8\xFF/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

export const tools: Family = {
  analyze_screenshot: {
    description: "Ask a vision model a question about a PNG, JPEG, GIF or WebP file.",
    idempotent: true,
    async run({ file_path, query }, call) {
      const bytes = call.workspace.read(file_path);
      const start = bytes.toString("latin1", 0, 12);
      const [type] = Object.entries(IMAGE_TYPES).find(([, signature]) => signature.test(start)) ?? [];
      if (!type) throw new Error(`${file_path} is not a PNG, JPEG, GIF or WebP image`);
      if (bytes.length > MAX_IMAGE_MB * 2 ** 20)
        throw new Error(`${file_path} is larger than ${MAX_IMAGE_MB} MB`);
      const url = `data:image/${type};base64,${bytes.toString("base64")}`;
      const target = PAID_TOOLS.analyze_screenshot(call.options.env, {}, call.modelOverride);
      return { response: await ask(target, [userMessage(varying(query), { kind: "image", url })], call) };
    },
  },

  ask_ai_expert: {
    description: "Put a chemistry question to a second model.",
    parameters: { model: "An OpenAI model. Leave it out for the usual one" },
    idempotent: true,
    async run({ question, model }, call) {
      const role = "You are an expert chemist. Reason with care, and say where you are unsure.";
      const messages = [systemMessage(fixed(role)), userMessage(varying(question))];
      const target = PAID_TOOLS.ask_ai_expert(call.options.env, { model }, call.modelOverride);
      return { output: await ask(target, messages, call) };
    },
  },
};

async function ask(target: Target, messages: readonly Message[], call: Call): Promise<string> {
  const request = { ...target, messages, fields: {}, tools: [] };
  const effect = { kind: "model", key: "", step: { id: "", kind: "tool" }, request } as const;
  const { message, usage, flaw } = await call.once(openModel).ask(effect, call.signal);
  call.charge(usage);
  if (flaw !== undefined || !message.text) throw new Error(flaw ?? `${target.model} gave no answer`);
  return message.text;
}

function openModel({ env }: Call["options"]): Model {
  return servedModel(env);
}
