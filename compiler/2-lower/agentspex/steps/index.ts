import { CALL } from "./call.js";
import { FAIL } from "./fail.js";
import { FOR_EACH } from "./for-each.js";
import { GATHER } from "./gather.js";
import { IF } from "./if.js";
import { INCREMENT } from "./increment.js";
import { INPUT } from "./input.js";
import { BREAK, CONTINUE } from "./jumps.js";
import type { Keyword } from "./keyword.js";
import { LET } from "./let.js";
import { STEP, TASK } from "./model.js";
import type { KeywordName } from "./names.js";
import { PARALLEL } from "./parallel.js";
import { RETURN } from "./return.js";
import { SET_VARIABLE } from "./set-variable.js";
import { SWITCH } from "./switch.js";
import { TOOL } from "./tool.js";
import { WAIT } from "./wait.js";
import { WHILE } from "./while.js";

export const KEYWORDS: Readonly<Record<KeywordName, Keyword>> = {
  task: TASK,
  step: STEP,
  tool: TOOL,
  call: CALL,
  input: INPUT,
  wait: WAIT,
  let: LET,
  set_variable: SET_VARIABLE,
  if: IF,
  switch: SWITCH,
  while: WHILE,
  for_each: FOR_EACH,
  gather: GATHER,
  parallel: PARALLEL,
  increment: INCREMENT,
  return: RETURN,
  fail: FAIL,
  break: BREAK,
  continue: CONTINUE,
};
