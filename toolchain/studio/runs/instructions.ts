/** Finds a step of a run's program in the file as it is today, to change its instruction. */

import { isDeepStrictEqual } from "node:util";
import { HTTPException } from "hono/http-exception";
import { SourceFile, type Span } from "../../../compiler/1-parse/source.js";
import { entriesIn, parseYaml, scalarAt, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import { applyEdit, Refusal, type Path } from "../../yaml-edit/index.js";
import { plainText, savedAs } from "../../yaml-edit/line-endings.js";

/** A `task` or `step` whose instruction is written in it. */
interface Written {
  readonly path: Path;
  readonly node: YamlNode;
  readonly span: Span;
  readonly instruction: string;
}

const found = new WeakMap<SourceFile, Written[]>();

/** The instruction of the step at this place. */
export function instructionAt(span: Span): string | undefined {
  return writtenAt(span)?.instruction;
}

/** Returns `saved` with a new instruction for the step that was at `span`. Answers 409 unless that is surely one step of it. */
export function withInstruction(name: string, saved: string, span: Span, text: string): string {
  const plain = plainText(saved);
  const own = writtenAt(span);
  const step =
    own && (plain === span.file.text ? own : counterpartOf(own, stepsOf(new SourceFile("", plain))));
  if (!step)
    throw new HTTPException(409, {
      message: `${name} has changed since this run, and the step cannot be found in it for sure. Edit it there, and choose Replay.`,
    });
  try {
    return savedAs(
      applyEdit(plain, { kind: "set", path: [...step.path, "instruction"], value: text }).text,
      saved,
    );
  } catch (error) {
    throw error instanceof Refusal ? new HTTPException(422, { message: error.message }) : error;
  }
}

/** A position says nothing after an edit. The step must be the only one, then and now, with its instruction or all its keys. */
function counterpartOf(own: Written, today: readonly Written[]): Written | undefined {
  const tests = [
    ({ instruction }: Written) => instruction === own.instruction,
    ({ node }: Written) => isDeepStrictEqual(node.value, own.node.value),
  ];
  const test = tests.find((each) =>
    [stepsOf(own.span.file), today].every((steps) => steps.filter(each).length === 1),
  );
  return test && today.find(test);
}

function writtenAt({ file, start }: Span): Written | undefined {
  return stepsOf(file).find(({ span, node }) => span.start <= start && start <= node.span.start);
}

function stepsOf(file: SourceFile): Written[] {
  const within = (node: YamlNode, path: Path): Written[] =>
    node.kind === "list"
      ? node.items.flatMap((item, index) => within(item, [...path, index]))
      : entriesIn(node).flatMap(({ key, node: body }) => {
          const [at, written] = [[...path, key.text], scalarAt(body, "instruction")];
          const isStep = written && /^(task|step)$/.test(key.text) && typeof path.at(-1) === "number";
          const own = isStep ? [{ path: at, node: body, span: node.span, instruction: written.text }] : [];
          return [...own, ...within(body, at)];
        });
  const root = found.has(file) ? undefined : parseYaml(file, () => {});
  if (root) found.set(file, within(root, []));
  return found.get(file) ?? [];
}
