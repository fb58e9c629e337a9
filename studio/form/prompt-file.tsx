/** A prompt that is written as `{ file: PATH }`, with that file's text in place. */

import { useEffect, useState, type ReactNode } from "react";
import { summary } from "../outline/outline.js";
import { createFile } from "../state/disk.js";
import { edit } from "../state/edits.js";
import { load } from "../state/files.js";
import { showError, useStudio } from "../state/store.js";
import { ApiError } from "../api.js";
import { childOf, type Subject } from "./subject.js";
import { TextBox, type Labelled } from "./text-box.js";

export function PromptFile({ subject, label, id }: Labelled & { subject: Subject }): ReactNode {
  const [place, written] = [childOf(subject, "file"), summary(subject.node, "file")];
  const file = pathBeside(subject.box.file, written);
  const editor = useStudio(({ files }) => (files.get(file)?.isPrompt ? files.get(file)?.editor : undefined));
  const [failure, setFailure] = useState<{ file: string; error: ApiError }>();
  // The project is read again at each change on disk, which may have made the file.
  const project = useStudio((state) => state.project);
  useEffect(() => void load(file).catch((error: ApiError) => setFailure({ file, error })), [file, project]);

  return (
    <div className="group" role="group" aria-label={label}>
      <TextBox
        id={id}
        subject={place}
        label={`File of ${label}`}
        value={written}
        syntax="names"
        editFor={(value) => ({ kind: "set", path: place.path, value })}
      />
      {editor && <div key={file} className="code prompt-file" ref={(holder) => mount(holder, editor.dom)} />}
      {!editor && failure?.file === file && failure.error.status === 404 && (
        <button className="button" onClick={() => void createFile(file, "").catch(showError)}>
          Create {file}
        </button>
      )}
    </div>
  );
}

/** Mounting it again would take its focus. */
function mount(holder: HTMLElement | null, editor: HTMLElement): void {
  if (holder && !holder.contains(editor)) holder.replaceChildren(editor);
}

/** Writes a prompt to a new file that is named after its step, and puts the file's path in its place. */
export async function moveToFile({ box, path, node }: Subject): Promise<void> {
  const { item } = box;
  const key = path.at(-1) === "system_prompt" ? ["system"] : [];
  const name = [item.title || box.file.replace(/^.*\/|\.\w+$/g, ""), ...key]
    .join("_")
    .replace(/[^\p{L}\p{N}_-]+/gu, "_");
  for (let count = 1; ; count += 1) {
    const file = `prompts/${name}${count > 1 ? `_${count}` : ""}.md`;
    try {
      await createFile(pathBeside(box.file, file), node?.kind === "scalar" ? node.text : "");
      return void edit(box, { kind: "set", path, value: { file } });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
    }
  }
}

/** From the served folder, for a path that is written in `file`. */
function pathBeside(file: string, written: string): string {
  const parts = written.startsWith("/") ? [""] : file.split("/").slice(0, -1);
  for (const part of written.split(/[/\\]/)) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}
