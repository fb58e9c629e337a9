/** What the runtime itself says to a model. */

export const SUBMIT_TOKEN = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";

/** The arguments of a call that cannot be run are replaced by this prefix and the reason. */
export const NOT_RUN = "not run: ";

/** The end of the default system prompt. The model layer adapts it to the tools of each request. */
export const SAVING_ADVICE =
  "\n\nUse a tool when one is offered and helps. Save files under outputs/ with fs_write, unless the step names another place.";

export const REMINDERS = {
  noTools: "error: no tools are available here. Answer in plain text.",
  typedAnswer: "Give your final answer as JSON alone, following this schema:",
  compacted:
    "This conversation grew too long, so some earlier messages were shortened or removed. Look again at anything that you need and no longer see.",
  cut: "\n[... cut to fit the context window ...]\n",
  answerAgain: "Give your answer again, corrected.",
  setOfMarks:
    "Browser screenshots show a number on each control. Click one by giving its number to browser_click_element, " +
    "then use browser_type, browser_key and browser_scroll. The numbers change whenever the page does.",
} as const;

/** Apart from the others, so that a bundle with no tools leaves them out. */
export const TOOL_REMINDERS = {
  finish:
    "No more tools can be used in this step. Give your final answer now, from what you have found so far.",
  inlineOnly: "function calls are switched off. Write the command in one fenced code block instead.",
  unclosedFence:
    "Your reply has a code fence that is never closed, so nothing was run. Send it again with one complete code block.",
  thoughtMissing:
    "Nothing was run. Start your reply with a THOUGHT section that gives your reasoning, then one code block.",
  thoughtFooter: "Begin your next reply with a THOUGHT section.",
  submit: "You have not submitted your work. Call submit_changes when it is ready.",
  submitThroughModule: "Submitting from the shell is not allowed here. Call submit_changes instead.",
  gitRestricted: "Only git diff, add, log, status and show are allowed, and log may not list other branches.",
} as const;

export function defaultSystemPrompt(name: string, goal: string): string {
  return (
    `You are carrying out one step of the workflow "${name}". Its goal: ${goal}\n\n` +
    "Do what the step asks, fully and accurately. Your reply is passed on to later steps, so when a format is asked for, reply in that format alone." +
    SAVING_ADVICE
  );
}
