import { posix } from "node:path";
import * as z from "zod/mini";
import { estimateTokens, userMessage, varying } from "../../core/index.js";
import type { Tokens } from "../../model/exchanges.js";
import { readName } from "../../model/route.js";
import { listedUsage } from "../../model/served.js";
import type { Family } from "../define.js";
import { variable } from "../needs.js";
import { askJson, type Service } from "../net/service.js";
import { PAID_TOOLS } from "../paid.js";

const GEMINI: Service = {
  name: "Gemini",
  urlVariable: "GEMINI_API_URL",
  defaultUrl: "https://generativelanguage.googleapis.com/v1beta",
  pace: { intervalMs: 0, concurrency: 2 },
  key: { variable: "GOOGLE_API_KEY", header: "x-goog-api-key" },
};
/** What Gemini counts for a picture of the usual size. */
const PICTURE_TOKENS = 1290;

const PART = z.object({
  text: z.optional(z.string()),
  thought: z.optional(z.boolean()),
  inlineData: z.optional(z.object({ data: z.string() })),
});
const USAGE = z.object({
  promptTokenCount: z.optional(z.number()),
  candidatesTokenCount: z.optional(z.number()),
  thoughtsTokenCount: z.optional(z.number()),
  candidatesTokensDetails: z.optional(
    z.array(z.object({ modality: z.optional(z.string()), tokenCount: z.optional(z.number()) })),
  ),
});
const ANSWER = z.object({
  candidates: z.optional(
    z.array(
      z.object({
        finishReason: z.optional(z.string()),
        content: z.optional(z.object({ parts: z.optional(z.array(PART)) })),
      }),
    ),
  ),
  promptFeedback: z.optional(z.object({ blockReason: z.optional(z.string()) })),
  usageMetadata: z.optional(USAGE),
});

export const tools: Family = {
  generate_figure: {
    description: "Have an image model draw a paper's overview figure from a description.",
    parameters: {
      description_file: "A text file, in sections_dir or the workspace",
      output: "From sections_dir (default figures/research_overview.png)",
    },
    idempotent: true,
    needs: [variable("GOOGLE_API_KEY")],
    async run({ sections_dir, description_file, title, output = "figures/research_overview.png" }, call) {
      const { workspace, options } = call;
      const inFolder = (path: string): string => posix.resolve(workspace.resolve(sections_dir), path);
      // A path that leaves the workspace is refused before the picture is paid for.
      const target = workspace.resolve(inFolder(output));
      const source = workspace.kindOf(description_file) ? description_file : inFolder(description_file);
      const text = [
        "Draw one overview figure for a research paper: a clean diagram on white, with short, legible labels.",
        title && `The paper's title: ${title}`,
        workspace.readText(source),
      ]
        .filter(Boolean)
        .join("\n\n");
      const model = PAID_TOOLS.generate_figure(options.env);
      const request = {
        path: `/models/${readName(model.model).name}:generateContent`,
        json: {
          contents: [{ parts: [{ text }] }],
          generationConfig: { responseModalities: ["TEXT", "IMAGE"] },
        },
        timeoutMs: 300_000,
      };
      const { candidates, promptFeedback, usageMetadata } = await askJson(GEMINI, request, ANSWER, call);
      const answer = candidates?.[0];
      call.charge(listedUsage(model, tokensIn(usageMetadata, text), options.env));
      const parts = answer?.content?.parts?.filter(({ thought }) => !thought) ?? [];
      const image = parts.find(({ inlineData }) => inlineData)?.inlineData;
      if (!image)
        throw new Error(
          `Gemini drew nothing: ${promptFeedback?.blockReason ?? parts[0]?.text ?? answer?.finishReason ?? "it gave no reason"}`,
        );
      const { path } = workspace.write(target, Buffer.from(image.data, "base64"));
      return { message: `Saved the figure as ${path}`, output_path: path };
    },
  },
};

/** A missing count is estimated at the most expensive rate, since a budget must not treat it as zero. */
function tokensIn(usage: z.infer<typeof USAGE> | undefined, prompt: string): Tokens {
  const drawn = usage ? (usage.candidatesTokenCount ?? 0) : PICTURE_TOKENS;
  return {
    input: usage?.promptTokenCount ?? estimateTokens([userMessage(varying(prompt))]),
    output: drawn + (usage?.thoughtsTokenCount ?? 0),
    image: usage?.candidatesTokensDetails?.find(({ modality }) => modality === "IMAGE")?.tokenCount ?? drawn,
  };
}
