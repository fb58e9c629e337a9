import { collectionIn, isList, isMap, type Value } from "../../core/index.js";
import type { Workspace } from "../../sandbox/workspace.js";
import type { Arguments, Call, Family } from "../define.js";

type Note = { readonly key: string; readonly content: string; readonly tags: readonly string[] };

const PREVIEW_CHARACTERS = 200;

export const tools: Family = {
  memory: {
    description:
      "Keep notes in a JSON file. store saves content under a key, get gives one note whole, search and recent give previews, stats counts the notes, and clear deletes them all.",
    parameters: {
      memory_file: "The file that holds the notes",
      tags: "For store: separated by commas",
      query: "For search: text to find in a note's tags or content",
      limit: "For search and recent (default 5)",
    },
    idempotent: true,
    // Nothing is awaited between reading the file and writing it, so parallel branches lose no note.
    run: (given, call) => ({ result: act(given, call) }),
  },
};

function act(given: Arguments<"memory">, { workspace, fullOutput }: Call): string {
  const { action, memory_file: file, key = "", content = "", tags = "", query = "", limit } = given;
  const notes = load(workspace, file);
  if (key === "" && (action === "store" || action === "get")) throw new Error(`${action} needs a key`);
  switch (action) {
    case "store": {
      const note = { key, content, tags: tags.split(",").flatMap((tag) => tag.trim() || []) };
      save(workspace, file, [...notes.filter((other) => other.key !== key), note]);
      return `Stored ${key}`;
    }
    case "get": {
      const note = notes.find((each) => each.key === key);
      if (!note) throw new Error(`no note has the key ${key}`);
      return note.content;
    }
    case "search": {
      const matches = (text: string): boolean => text.toLowerCase().includes(query.toLowerCase());
      const found = notes.filter((note) => [note.content, ...note.tags].some(matches));
      // By key, since the order in which parallel branches stored them differs from run to run.
      return previews(
        found.toSorted((left, right) => (left.key < right.key ? -1 : 1)),
        limit ?? (fullOutput ? Infinity : 5),
        fullOutput,
      );
    }
    case "recent":
      return previews(notes.toReversed(), limit ?? 5, fullOutput);
    case "stats":
      return `Notes: ${notes.length}\nTags: ${[...new Set(notes.flatMap((note) => note.tags))].toSorted().join(", ")}`;
    case "clear":
      save(workspace, file, []);
      return "Cleared all notes";
  }
}

function previews(notes: readonly Note[], limit: number, fullOutput: boolean): string {
  if (limit < 1) throw new Error("limit must be at least 1");
  const lines = notes.slice(0, limit).map(({ key, content, tags }) => {
    const preview = fullOutput
      ? content
      : Array.from(content.slice(0, 2 * PREVIEW_CHARACTERS))
          .slice(0, PREVIEW_CHARACTERS)
          .join("");
    return `${key} [${tags.join(", ")}]: ${preview}${preview === content ? "" : "..."}`;
  });
  if (notes.length > limit) lines.push(`${notes.length - limit} more; raise limit to see them`);
  return lines.join("\n") || "No notes found";
}

/** A file that holds something else is refused, so that it is never overwritten. */
function load(workspace: Workspace, file: string): readonly Note[] {
  const text = workspace.kindOf(file) === undefined ? "" : workspace.readText(file);
  if (/^\s*(\{\s*\})?\s*$/.test(text)) return [];
  const notes = collectionIn(text);
  if (!isList(notes) || !notes.every(isNote)) throw new Error(`${file} is not a memory file`);
  return notes;
}

/** Through a second file, so that a crash cannot leave half of the notes. */
function save(workspace: Workspace, file: string, notes: readonly Note[]): void {
  const path = workspace.resolve(file);
  workspace.write(`${path}.saving`, `${JSON.stringify(notes, null, 2)}\n`);
  workspace.move(`${path}.saving`, path, { overwrite: true });
}

function isNote(value: Value): value is Note {
  const { key, content, tags } = isMap(value) ? value : {};
  return isList(tags) && [key, content, ...tags].every((part) => typeof part === "string");
}
