import type { ToolName } from "./define.js";

export interface FamilyEntry {
  readonly tools: readonly ToolName[];
  /** Too big for a bundle. It is loaded from the installed spexc, and its tools are offered where that is present. */
  readonly isHeavy?: boolean;
}

/**
 * Which file of families/ defines each tool. The compiler reads this to leave out of a bundle what its program cannot use.
 * A family is loaded just to list its tools, so it should import a big library only inside the tool that needs it.
 */
export const FAMILIES: Readonly<Record<string, FamilyEntry>> = {
  files: {
    tools: [
      "fs_read",
      "fs_write",
      "fs_mkdir",
      "fs_list",
      "fs_remove",
      "fs_move",
      "string_replace",
      "patch_text",
    ],
  },
  shell: { tools: ["shell_run"] },
  terminal: { tools: ["term_send", "term_read"] },
  python: { tools: ["execute_python_code", "execute_python_script"] },
  memory: { tools: ["memory"] },
  code: { tools: ["find_file", "search_file", "search_dir", "view_file", "edit"] },
  patches: { tools: ["apply_patch"] },
};
