import { posix } from "node:path";
import * as z from "zod/mini";
import type { Family } from "../define.js";
import { variable } from "../needs.js";
import { askJson, type Service } from "../net/service.js";

const GEMINI: Service = {
  name: "Gemini",
  urlVariable: "GEMINI_API_URL",
  defaultUrl: "https://generativelanguage.googleapis.com/v1beta",
  pace: { intervalMs: 0, concurrency: 2 },
  key: { variable: "GOOGLE_API_KEY", header: "x-goog-api-key" },
};
const DEFAULT_MODEL = "gemini-3.1-flash-image-preview";

const PART = z.object({
  text: z.optional(z.string()),
  thought: z.optional(z.boolean()),
  inlineData: z.optional(z.object({ data: z.string() })),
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
});

export const tools: Family = {
  generate_figure: {
    description: "Have an image model draw a paper's overview figure from a description.",
    parameters: {
      description_file: "A text file, in sections_dir or the workspace",
      output: "From sections_dir (default figures/research_overview.png)",
    },
    // It pays for a model that the run's budget does not count.
    onlyWhenNamed: true,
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
      const request = {
        path: `/models/${options.env["GEMINI_IMAGE_MODEL"] || DEFAULT_MODEL}:generateContent`,
        json: {
          contents: [{ parts: [{ text }] }],
          generationConfig: { responseModalities: ["TEXT", "IMAGE"] },
        },
        timeoutMs: 300_000,
      };
      const { candidates: [answer] = [], promptFeedback } = await askJson(GEMINI, request, ANSWER, call);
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
