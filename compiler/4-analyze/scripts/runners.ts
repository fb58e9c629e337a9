// Finds where a shell command passes text to a well-known program that runs it as code.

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
  { name: /^php$/, code: /^-r$/, valued: /^-[cd]$/, input: /^--$/ },
  { name: /^(?:lua|Rscript)$/, code: /^-e$/, valued: /^-l$/, input: /^-$/ },
];
/** Built-ins that run their arguments, or take them as names, in which an index can run a command. */
const EVALUATES = /^(?:eval|trap|let|alias|unset|read|declare|typeset|local|readonly|export)$/;
/** With these options, a declaration evaluates the value that it assigns. */
const EVALUATED_VALUE = /^-\w*[aAin]/;
/** To these, a word such as `python` is only text. */
const TAKES_TEXT = /^(?:[ef]?grep|rg|sed|awk|jq|tee|echo|printf)$/;
/** Commands that run the command in their arguments. */
const WRAPPERS = /^(?:sudo|env|xargs|find|timeout|time|nice|nohup|command|exec|busybox)$/;
const FILTER_CODE = /^(?:-[nrsEz]*e|--expression|--source)$/;
const FILTER_VALUED = /^(?:-[Fvl]|--assign|--field-separator)$/;
const SSH_VALUED = /^-\w*[BbcDEeFIiJLlmOoPpQRSWw]$/;

interface Runner {
  readonly name: string;
  /** The word or here-document that is the whole of the code, if one is. */
  readonly code?: SyntaxNode;
}

/**
 * The program that runs a place in a command as code. `path` has the nodes around the place, innermost first, and
 * `outer` those from the nearest `$(...)` outwards.
 */
export function runnerOf(path: readonly SyntaxNode[], outer: readonly SyntaxNode[] = []): Runner | undefined {
  const index = path.findIndex(({ type }) => type === "Command");
  const [part, command, parent] = [path[index - 1], path[index], path[index + 1]];
  if (!part || command?.type !== "Command") return undefined;
  const own = command.name?.value ?? "";
  const isInput = part.type === "HereDoc" || part.type === "HereString";
  const name = isInput ? runnerOfInput(command) : runnerOfArgument(command, part);
  if (name !== undefined) return { name, code: part };
  const isPrinted = isInput
    ? /^(?:cat|tee)$/.test(own)
    : part.type === "Word" && /^(?:echo|printf)$/.test(own);
  const reader = isPrinted ? runnerOfOutput(command, [...path.slice(index + 1), ...outer]) : undefined;
  if (reader === undefined) return undefined;
  // Only `cat` straight into the program leaves the code as it was written.
  const next = parent && commandsAfter(command, parent)[0];
  return { name: reader, code: own === "cat" && next && runnerOfInput(next) ? part : undefined };
}

/** The program that runs what a command prints, through pipes or a substitution. */
function runnerOfOutput(command: Command, around: readonly SyntaxNode[]): string | undefined {
  const piped = around.flatMap((node) => commandsAfter(command, node)).map(runnerOfInput);
  const index = around.findIndex(({ type }) => type === "Command");
  const [word, outer] = [around[index - 1], around[index]];
  const isFile = around.slice(0, index).some(({ type }) => type === "ProcessSubstitution");
  // As in `bash <(echo ...)`, where the file stands for the input.
  const ofFile =
    isFile && word && outer?.type === "Command"
      ? runnerOfInput({ ...outer, suffix: outer.suffix.filter(({ pos }) => pos < word.pos) })
      : undefined;
  return piped.find(Boolean) ?? ofFile ?? runnerOf(around)?.name;
}

function commandsAfter(command: Command, node: SyntaxNode): Command[] {
  if (node.type !== "Pipeline") return [];
  return node.commands.flatMap((each) => (each.type === "Command" && each.pos > command.pos ? each : []));
}

function runnerOfArgument(command: Command, part: SyntaxNode): string | undefined {
  const before = wordsOf(command, part.pos);
  const [name = "", ...rest] = before;
  if (part.type === "Assignment")
    return part.value.type === "Word" && rest.some((each) => EVALUATED_VALUE.test(each)) ? name : undefined;
  if (part.type !== "Word") return undefined;
  if (EVALUATES.test(name) || (name === "ssh" && operandsIn(rest, SSH_VALUED).length > 0)) return name;
  if (isSu(before) && before.at(-1) === "-c") return "su";
  const filter = filterOf(before, part.value);
  if (filter) return filter;
  const call = interpreterIn(before);
  const isCode = call?.operands.length === 0 && call.interpreter.code.test(before.at(-1) ?? "");
  return isCode ? call.name : undefined;
}

/** `sed` or `awk`, if the word is its program: what follows `-e`, or else the first operand. */
function filterOf(before: readonly string[], word: string): string | undefined {
  const index = before.findIndex((each) => /(?:^|\/)(?:g?sed|[gmn]?awk)$/.test(each));
  const [name, ...rest] = before.slice(index);
  if (index < 0 || (index > 0 && !WRAPPERS.test(before[0] ?? ""))) return undefined;
  const last = rest.at(-1) ?? "";
  if (FILTER_CODE.test(last) || /^(?:-e.|--(?:expression|source)=)/.test(word)) return name;
  const hasProgram = rest.some(
    (each) => FILTER_CODE.test(each) || /^(?:-[nrsEz]*f|--(?:file|expression|source)=?)/.test(each),
  );
  const isOption = word.startsWith("-") || FILTER_VALUED.test(last);
  return hasProgram || isOption || operandsIn(rest, FILTER_VALUED).length > 0 ? undefined : name;
}

function runnerOfInput(command: Command): string | undefined {
  const words = wordsOf(command);
  const call = interpreterIn(words);
  if (!call) {
    const [name = "", file = "/dev/stdin"] = words;
    if (/^(?:source|\.)$/.test(name) && file === "/dev/stdin") return name;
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
