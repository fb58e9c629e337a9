/** Has one Lean process read the programs quickly, and check their theorems on all cores. */

import { PRELUDE, type LeanProgram, type Theorem } from "../../compiler/6-emit/lean/index.js";
import { isError, printed, restsOnStandardAxioms, type Lean, type Message } from "./lean.js";

export interface Outcome {
  readonly unproved: readonly Theorem[];
  /** The theorems that hold only because the program has nothing that they are about. */
  readonly empty: readonly Theorem[];
  /** Lean's first error in the program. */
  readonly error?: string;
}

/** The theorems of a group are checked in order, and the groups at the same time. The slowest start first. */
const GROUPS: readonly (readonly Theorem[])[] = [
  ["boundsHold", "endsWithin"],
  ["guardsUntrusted"],
  ["keepsDependencies"],
  ["meetsRequires"],
  ["readsOnlySet"],
  ["callsOnly"],
  ["rulingsHold"],
  ["raceFree"],
];

/** In the order of the bits of `Program.subjects`. */
const SUBJECTS: readonly Theorem[] = ["readsOnlySet", "raceFree", "meetsRequires", "rulingsHold"];

/** A string or a comment, the definition of a variable, cell or size, or a use of one. */
const NUMBERED = /"[^"\\]*(?:\\.[^"\\]*)*"|--.*|^def ([vcs]\.\w+) : \w+ := (\d+)$|(?<![\w.])[vcs]\.\w+/gm;

export async function checkTheorems<T extends { readonly emitted: LeanProgram }>(
  lean: Lean,
  subjects: readonly T[],
): Promise<(T & Outcome)[]> {
  const [opening, ...messages] = await lean.check([
    `import Spexc.Quick\n${PRELUDE}\nset_option linter.all false`,
    ...subjects.map(({ emitted }) => scriptOf(emitted)),
  ]);
  printed(opening);
  return subjects.map((subject, index) => {
    const { theorems, overlaps } = subject.emitted;
    const own = messages[index] ?? [];
    const axiomsOf = (name: Theorem): Message[] =>
      own.filter(({ data }) => new RegExp(`^'\\S+\\.${name}' `).test(data));
    const [bits] = own.flatMap(({ data }) => /^\d+(?= : Nat$)/.exec(data) ?? []);
    const empty = SUBJECTS.filter((_, bit) => bits !== undefined && (Number(bits) >> bit) % 2 === 0);
    return {
      ...subject,
      unproved: theorems.filter((name) => !restsOnStandardAxioms(axiomsOf(name))),
      empty: overlaps.length === 0 ? [...empty, "keepsDependencies"] : empty,
      error: own.find(isError)?.data,
    };
  });
}

function scriptOf({ namespace, theorems, bodyWith }: LeanProgram): string {
  const lines = withNumbers(bodyWith(theorems)).split("\n");
  const checked = (name: Theorem): string[] =>
    lines
      .filter((line) => line.startsWith(`theorem ${name} `))
      .flatMap((line) => [
        line.replace(/\(by run_checker\)$/, "(by use_direct; run_checker)"),
        `#print axioms ${name}`,
      ]);
  const groups = [
    ...GROUPS.map((group) => group.flatMap(checked)),
    ["#check kernel_value% Spexc.Direct.Spexc.Program.subjects program"],
  ];
  return [
    asLiterals(lines.filter((line) => !line.startsWith("theorem ")).join("\n")),
    `namespace ${namespace}`,
    ...groups.map((commands) => `in_parallel (\n${commands.join("\n")}\n)`),
    `end ${namespace}`,
  ].join("\n");
}

/** The same definitions, in the form that Lean reads fastest. */
export function quickToRead(source: string): string {
  return asLiterals(withNumbers(source));
}

/** Read by `Spexc.literal`, and with no compiled code, which the kernel does not need. */
function asLiterals(source: string): string {
  return source
    .replaceAll(/^def \w+ : (?:Stmt|Calls|Overlap) :=/gm, "$& literal%")
    .replaceAll(/^def /gm, "noncomputable def ");
}

/** Puts its number in place of each variable, cell and size. A module defines its own before it uses them. */
function withNumbers(source: string): string {
  const numbers = new Map<string, string>();
  return source.replaceAll(NUMBERED, (text: string, name: string | undefined, number: string) => {
    if (name === undefined) return numbers.get(text) ?? text;
    numbers.set(name, number);
    return "";
  });
}
