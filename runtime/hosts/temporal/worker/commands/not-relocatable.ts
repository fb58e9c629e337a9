/** A command cannot run on a copy of the workspace. The message is shown after the word "since". */
export class NotRelocatableError extends Error {}
