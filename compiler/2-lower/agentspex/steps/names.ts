/** Kept apart from the table of keywords, so that the studio's browser code can import it without the compiler. */
export type KeywordName =
  | "task"
  | "step"
  | "tool"
  | "call"
  | "input"
  | "set_variable"
  | "if"
  | "switch"
  | "while"
  | "for_each"
  | "gather"
  | "parallel"
  | "increment"
  | "return"
  | "fail"
  | "break"
  | "continue";
