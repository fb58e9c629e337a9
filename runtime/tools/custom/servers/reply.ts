import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/sdk/types.js";
import type { Value } from "../../../core/index.js";

/** What providers take. Any other image would fail every later request of the step. */
const IMAGE_TYPES = /^image\/(png|jpeg|gif|webp)$/;
const MOST_IMAGES = 8;
const LONGEST_IMAGE = 7_000_000;

export interface Reply {
  /** The structured result if there is one, and otherwise the text. */
  readonly value: Value;
  readonly isError: boolean;
  /** Data URLs. */
  readonly images: readonly string[];
}

interface Binary {
  readonly mimeType: string;
  readonly data: string;
}

/** Binary content is never put into text: an image travels beside it, and a note stands for the rest. */
export function readReply({ content, structuredContent, isError = false }: CallToolResult): Reply {
  const binaries = content.flatMap((block) => binaryIn(block) ?? []);
  const shown = binaries
    .filter(({ mimeType, data }) => IMAGE_TYPES.test(mimeType) && data.length <= LONGEST_IMAGE)
    .slice(0, MOST_IMAGES);
  const notes = new Map(
    binaries.map(({ mimeType, data }) => {
      const fate = shown.some((image) => image.data === data) ? "attached" : "left out";
      return [data, `[${mimeType}, ${Buffer.byteLength(data, "base64")} bytes, ${fate}]`];
    }),
  );
  // Servers repeat their binary content in the structured result.
  const withNotes = (_key: string, item: unknown): unknown =>
    (typeof item === "string" && item !== "" && notes.get(item)) || item;
  const value: Value =
    structuredContent && !isError
      ? JSON.parse(JSON.stringify(structuredContent, withNotes))
      : content.map((block) => textOf(block, notes)).join("\n");
  return { value, isError, images: shown.map(({ mimeType, data }) => `data:${mimeType};base64,${data}`) };
}

function binaryIn(block: ContentBlock): Binary | undefined {
  if (block.type === "image" || block.type === "audio") return block;
  if (block.type !== "resource" || !("blob" in block.resource)) return undefined;
  return { mimeType: block.resource.mimeType ?? "application/octet-stream", data: block.resource.blob };
}

function textOf(block: ContentBlock, notes: ReadonlyMap<string, string>): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return notes.get(block.data) ?? "";
    case "resource_link": {
      const address = block.uri.replace(/^(data:[^,]*,).*/s, "$1...");
      return `[${block.name}](${address})${block.description ? `: ${block.description}` : ""}`;
    }
    case "resource":
      return "text" in block.resource
        ? block.resource.text
        : `${block.resource.uri} ${notes.get(block.resource.blob)}`;
  }
}
