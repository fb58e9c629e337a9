import type { Project } from "../../toolchain/studio/protocol.js";
import { KINDS, type Kind, type Kinds } from "../outline/kinds.js";
import type { Lane } from "../outline/outline.js";
import { add, type Target } from "./edits.js";

/** Something that the palette can add. */
export interface Choice {
  readonly label: string;
  readonly about: string;
  readonly kind: Kind;
  /** The lanes that take it. */
  readonly roles: readonly Lane["role"][];
  addAt(target: Target): void;
}

export function kindChoices(role: Lane["role"], kinds: Kinds = KINDS[role]): Choice[] {
  return Object.entries(kinds)
    .filter(([, { template }]) => template)
    .map(([label, kind]) => ({
      label,
      about: kind.about,
      kind,
      roles: [role],
      addAt: (target) => add(target, kind.template),
    }));
}

/** Each of the project's other workflows, as a call of it. Those under the caller's folder come first. */
export function moduleChoices(project: Project | undefined, caller: string | undefined): Choice[] {
  const climbTo = (file: string): number => pathFrom(caller ?? "", file).split("../").length;
  return (project?.programs ?? [])
    .filter(({ file, language }) => file !== caller && language === "workflow")
    .toSorted((a, b) => climbTo(a.file) - climbTo(b.file))
    .map(({ file, goal }) => ({
      label: file,
      about: goal,
      kind: KINDS.step["call"]!,
      roles: ["step", "call"],
      addAt(target) {
        const call = { module: pathFrom(target.column.file, file) };
        add(target, target.column.lane.role === "call" ? call : { call });
      },
    }));
}

export function pathFrom(caller: string, module: string): string {
  const [from, to] = [caller.split("/").slice(0, -1), module.split("/")];
  let shared = 0;
  while (shared < from.length && from[shared] === to[shared]) shared += 1;
  const path = [...from.slice(shared).map(() => ".."), ...to.slice(shared)].join("/");
  // Such a path is looked for from the entry file first, which may hold another module of that name.
  return from.length > 0 && /^(modules|workflows)\//.test(path) ? `./${path}` : path;
}
