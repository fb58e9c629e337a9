// Says where a shell command hands text to a well-known program that runs it as code.

import type { Command, SyntaxNode } from "unbash";

interface Interpreter {
  readonly name: RegExp;
  /** The option that is followed by code. */
  readonly code: RegExp;
  /** The other options that are followed by a value. */
  readonly valued: RegExp;
  /** What makes it read code from its input although arguments follow. */
  readonly input: RegExp;
}

const INTERPRETERS: readonly Interpreter[] = [
  { name: /^(?:ba|da|k|z)?sh$/, code: /^-\w*c\w*$/, valued: /^[-+]\w*[oO]$/, input: /^-\w*s$/ },
  { name: /^python[\d.]*$/, code: /^-\w*c$/, valued: /^-[WX]$/, input: /^-$/ },
  {
    name: /^(?:node|perl|ruby)$/,
    code: /^(?:-\w*[eEp]|--eval|--print)$/,
    valued: /^(?:-[Ir]|--require|--import)$/,
    input: /^-$/,
  },
];
/** Built-ins that run their arguments, or take them as names, in which an index can run a command. */
const EVALUATES = /^(?:eval|trap|let|alias|unset|read|declare|typeset|local|readonly|export)$/;
/** With these options, a declaration evaluates the value that it assigns. */
const EVALUATED_VALUE = /^-\w*[aAin]/;
/** To these, a word such as `python` is only text. */
const TAKES_TEXT = /^(?:[ef]?grep|rg|sed|awk|jq|tee|echo|printf)$/;
const SSH_VALUED = /^-\w*[BbcDEeFIiJLlmOoPpQRSWw]$/;

export interface Runner {
  readonly name: string;
  /** The word or here-document that is the whole of the code, if one is. */
  readonly code?: SyntaxNode;
}

/** The program that runs a place in a command as code. `path` has the nodes around the place, innermost first. */
export function runnerOf(path: readonly SyntaxNode[]): Runner | undefined {
  const index = path.findIndex(({ type }) => type === "Command");
  const [part, command, pipeline] = [path[index - 1], path[index], path[index + 1]];
  if (!part || command?.type !== "Command") return undefined;
  const next =
    pipeline?.type === "Pipeline" ? pipeline.commands.find(({ pos }) => pos > command.pos) : undefined;
  const piped = next?.type === "Command" ? runnerOfInput(next) : undefined;
  const own = command.name?.value ?? "";
  if (piped && part.type === "Word" && /^(?:echo|printf)$/.test(own)) return { name: piped };
  const isInput = part.type === "HereDoc" || part.type === "HereString";
  const name = isInput ? (own === "cat" ? piped : runnerOfInput(command)) : runnerOfArgument(command, part);
  return name === undefined ? undefined : { name, code: part };
}

function runnerOfArgument(command: Command, part: SyntaxNode): string | undefined {
  const before = wordsOf(command, part.pos);
  const [name = "", ...rest] = before;
  if (part.type === "Assignment")
    return part.value.type === "Word" && rest.some((each) => EVALUATED_VALUE.test(each)) ? name : undefined;
  if (part.type !== "Word") return undefined;
  if (EVALUATES.test(name) || (name === "ssh" && operandsIn(rest, SSH_VALUED).length > 0)) return name;
  if (isSu(before) && before.at(-1) === "-c") return "su";
  const call = interpreterIn(before);
  const isCode = call?.operands.length === 0 && call.interpreter.code.test(before.at(-1) ?? "");
  return isCode ? call.name : undefined;
}

function runnerOfInput(command: Command): string | undefined {
  const words = wordsOf(command);
  const call = interpreterIn(words);
  if (!call) {
    const isLogin = words[0] === "ssh" && operandsIn(words.slice(1), SSH_VALUED).length === 1;
    return isLogin ? "ssh" : isSu(words) && !words.includes("-c") ? "su" : undefined;
  }
  const { name, interpreter, rest, operands } = call;
  const options = operands[0] === undefined ? rest : rest.slice(0, rest.indexOf(operands[0]));
  if (options.some((each) => interpreter.code.test(each))) return undefined;
  return operands.length === 0 || options.some((each) => interpreter.input.test(each)) ? name : undefined;
}

interface Call {
  readonly name: string;
  readonly interpreter: Interpreter;
  /** The words after its name, and those of them that are no option or option's value. */
  readonly rest: readonly string[];
  readonly operands: readonly string[];
}

/** The last interpreter among the words, since `sudo`, `env` and the like may stand before it. */
function interpreterIn(words: readonly string[]): Call | undefined {
  if (TAKES_TEXT.test(words[0] ?? "")) return undefined;
  for (const [index, name] of [...words.entries()].toReversed()) {
    const interpreter = INTERPRETERS.find((each) => each.name.test(name.replace(/.*\//, "")));
    if (!interpreter) continue;
    const rest = words.slice(index + 1);
    return { name, interpreter, rest, operands: operandsIn(rest, interpreter.valued) };
  }
  return undefined;
}

function isSu([first, second]: readonly string[]): boolean {
  return first === "su" || (first === "sudo" && second === "su");
}

function operandsIn(words: readonly string[], valued: RegExp): string[] {
  return words.filter((word, index) => !/^[-+]/.test(word) && !valued.test(words[index - 1] ?? ""));
}

function wordsOf({ name, suffix }: Command, end = Infinity): string[] {
  return [name, ...suffix].flatMap((each) => (each?.type === "Word" && each.pos < end ? each.value : []));
}
