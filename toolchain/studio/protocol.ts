/** What the studio's page and its server send each other. A file is named by its path from the served folder, with `/`. */

import type { Completion } from "../ide/completion/item.js";
import type { Schema } from "../ide/grammar.js";

export type { Completion, Schema };

export interface Project {
  /** The folder's own name. */
  readonly name: string;
  /** The file that the command line named. */
  readonly first?: string;
  readonly programs: readonly ListedProgram[];
}

export interface ListedProgram {
  readonly file: string;
  readonly language: "workflow" | "chatbot";
  readonly goal: string;
  readonly parameters: readonly string[];
}

export interface SavedFile {
  /** With its byte order mark and line endings. */
  readonly text: string;
  /** A digest of the bytes. A save names the version that it replaces. */
  readonly version: string;
}

/** A file to look at, and the unsaved texts that replace the files on disk. */
export interface Drafts {
  readonly file: string;
  readonly texts: Readonly<Record<string, string>>;
}

/** Offsets count in a text with no byte order mark and no carriage returns. */
export interface Place {
  readonly file: string;
  readonly from: number;
  readonly to: number;
  readonly line: number;
}

export interface Problem extends Place {
  readonly code: string;
  readonly severity: "error" | "warning" | "note";
  readonly message: string;
  readonly help?: string;
  readonly replacement?: string;
  /** Where it is in a prompt file. The problem's own place is then where the program names that file. */
  readonly inPrompt?: Place;
}

/** What may be written at a cursor. An item replaces the `typed` characters before it. */
export interface Offer {
  readonly typed: number;
  readonly items: readonly Completion[];
}

export interface Mention extends Place {
  readonly role: "sets" | "reads";
}

export interface Variable {
  /** The same in the next report. */
  readonly key: string;
  readonly file: string;
  readonly name: string;
  /** With its agent's name, in a chatbot. */
  readonly label: string;
  readonly type?: string;
  readonly mentions: readonly Mention[];
}

export interface ModuleCall extends Place {
  /** Several, if the path is computed. */
  readonly modules: readonly string[];
}

export interface Report {
  readonly problems: readonly Problem[];
  readonly variables: readonly Variable[];
  readonly calls: readonly ModuleCall[];
}

export interface EmittedFile {
  /** The YAML file that it is made from. */
  readonly source: string;
  readonly text: string;
}

export interface Vocabulary {
  readonly workflow: Schema;
  readonly chatbot: Schema;
  /** The arguments of each built-in tool. */
  readonly tools: Readonly<Record<string, Schema>>;
}
