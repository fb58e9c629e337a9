/** Turns attached files into what a model takes. It is large, so import it with `import()`, and only where there are files. */

import {
  estimateTokens,
  Interruption,
  messageOf,
  userMessage,
  varying,
  type FileValue,
  type Part,
} from "../core/index.js";
import type { Attachments } from "../model/model.js";
import { Contents } from "./contents.js";
import { limitsOf, type ImageLimits, type Limits } from "./limits.js";
import type { Media } from "./media.js";
import { openMedia } from "./open.js";

interface Attachment {
  readonly file: FileValue;
  readonly media: Media;
}

/** How the files of one request are sent. */
interface Plan {
  /** Those that go as PDFs. */
  readonly pdfs: ReadonlyMap<Attachment, Buffer>;
  readonly limits: ImageLimits;
}

/** Throws, with its name, for a file that no model could read. */
export async function openAttachments(
  files: readonly FileValue[],
  read: (file: FileValue) => Promise<Buffer>,
): Promise<Attachments> {
  const attachments: Attachment[] = [];
  for (const file of files) {
    const bytes = await read(file);
    attachments.push({ file, media: await about(file, () => openMedia(file.name, bytes)) });
  }
  const contents = new Contents();
  return {
    piecesOf: (body) => contents.piecesOf(body),
    tokens: tokensOf(attachments),
    textTokens: tokensOf(attachments.filter(({ media }) => media.kind === "text")),
    texts: attachments.flatMap(({ media }) => (media.kind === "text" ? media.text : [])),
    async inline(request, route) {
      const plan = planFor(attachments, limitsOf(route), route.name);
      const parts = new Map<FileValue, Part[]>();
      for (const each of attachments)
        parts.set(each.file, await about(each.file, () => partsOf(each, plan, contents, files.length > 1)));
      const inlined = (part: Part): Part[] => (part.kind === "file" ? parts.get(part.file) : null) ?? [part];
      const messages = request.messages.map((message) =>
        message.role === "user" ? { ...message, parts: message.parts.flatMap(inlined) } : message,
      );
      return { ...request, messages };
    },
  };
}

function tokensOf(attachments: readonly Attachment[]): number {
  return attachments
    .map(({ media }) =>
      media.kind === "text" ? estimateTokens([userMessage(varying(media.text))]) : media.tokens,
    )
    .reduce((total, tokens) => total + tokens, 0);
}

/** Throws for what cannot fit, before anything is converted. */
function planFor(attachments: readonly Attachment[], limits: Limits, model: string): Plan {
  const pdfs = new Map<Attachment, Buffer>();
  let { pdfPages, bytes } = limits;
  let images = 0;
  for (const attachment of attachments) {
    const { file, media } = attachment;
    if (media.kind === "text") continue;
    const { pdf, pages } = media;
    // Half of the request is kept for the other files, if there are any.
    const room = attachments.length > 1 ? bytes - limits.bytes / 2 : bytes;
    if (pdf && pages <= pdfPages && pdf.length <= room) {
      pdfs.set(attachment, pdf);
      pdfPages -= pages;
      bytes -= pdf.length;
    } else if (limits.images === 0) {
      // Every image would fail in this way, so the run stops.
      throw new Interruption(
        `${file.name} cannot be attached: ${model} reads only text. Choose another model with --model, or with \`model\` in the program`,
      );
    } else if ((images += pages) > limits.images) {
      const count = images === pages ? `it has ${pages} pages` : `with it the request has ${images} images`;
      throw new Error(
        `${file.name} cannot be attached: ${count}, and the limit for ${model} is ${limits.images}. Attach fewer at a time`,
      );
    }
  }
  const { image, many } = limits;
  const edge = many && images > many.above ? many.edge : image.edge;
  return { pdfs, limits: { ...image, edge, bytes: Math.min(image.bytes, bytes / images) } };
}

/** An image is named only among other files, so that a name such as `cat.jpg` does not answer the question. */
async function partsOf(
  attachment: Attachment,
  { pdfs, limits }: Plan,
  contents: Contents,
  isNamed: boolean,
): Promise<Part[]> {
  const { file, media } = attachment;
  if (media.kind === "text")
    return [varying(`\n<file name=${JSON.stringify(file.name)}>\n${media.text}\n</file>\n`)];
  const pdf = pdfs.get(attachment);
  if (pdf) return [{ kind: "file", file, url: contents.dataUrl(file, 0, "PDF", pdf) }];
  return (await media.images(limits)).flatMap(({ format, bytes }, index): Part[] => {
    const label = [isNamed && file.name, media.pages > 1 && `page ${index + 1} of ${media.pages}`]
      .filter(Boolean)
      .join(", ");
    return [
      ...(label ? [varying(`\n[${label}]\n`)] : []),
      { kind: "image", url: contents.dataUrl(file, index, format, bytes) },
    ];
  });
}

async function about<T>({ name }: FileValue, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const Failure = error instanceof Interruption ? Interruption : Error;
    throw new Failure(`${name} cannot be attached: ${messageOf(error).split("\n")[0]}`);
  }
}
