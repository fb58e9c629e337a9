/** What an editor asks of the compiler. Like the rest of it, this reads through a `FileReader` and answers in spans. */

export { completionsAt, type Completions } from "./completion/index.js";
export type { Completion } from "./completion/item.js";
export { applyEdits, type Edit } from "./edit.js";
export { fixesAt, type Fix } from "./fixes.js";
export { hoverAt, type Hover } from "./hover.js";
export { definitionsAt, referencesAt } from "./navigation.js";
export { renameableAt, renameAt, type Refusal } from "./rename.js";
export type { Entity, Occurrence, Symbols } from "./symbols.js";
export { Workspace, type Place, type View } from "./workspace.js";
