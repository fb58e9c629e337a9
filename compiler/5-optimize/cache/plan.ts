/** Finds the prefixes of prompts that more than one request will send, so that a provider can be told to cache them. */

import { MIN_CACHED_TOKENS, obtain, type CachePlan, type PlannedMark } from "../../../runtime/core/index.js";
import { choicesOf, isNumeric, isText, type Type } from "../../3-ir/types.js";
import type { Analysis } from "../../4-analyze/index.js";
import { areExclusive, requestsOf, type Piece, type SymbolicRequest } from "./requests.js";
import type { Term } from "./terms.js";

export const CHARACTERS_PER_TOKEN = 4;
/** A second mark is not worth one of the four that a request may have, if it adds less than this to the first. */
const MIN_ADDED_TOKENS = 100;

/** The first `length` pieces of a request, and who else sends them. */
export interface SharedPrefix {
  readonly length: number;
  /** The requests that begin with it, among them the step's own. */
  readonly requests: readonly SymbolicRequest[];
  /** Whether another step of the same run can be one of those. */
  readonly hasOtherReader: boolean;
  /** It is the same in each iteration of so many loops around the step, from the innermost. */
  readonly loops: number;
}

/** The requests that begin with the same pieces. */
interface Node {
  readonly requests: SymbolicRequest[];
  readonly next: Map<Term, Node>;
}

const PLANS = new WeakMap<Analysis, { plan: CachePlan | undefined }>();

/** The plan as it is emitted. It belongs to the entry file, since a module's code does not depend on its callers. */
export function cachePlanOf(analysis: Analysis): CachePlan | undefined {
  return obtain(PLANS, analysis, () => ({ plan: planOf(analysis) })).plan;
}

function planOf(analysis: Analysis): CachePlan | undefined {
  const growing = new Map<string, number>();
  const entries = [...sharedPrefixes(analysis)].flatMap(([request, prefixes]) => {
    const { id, pieces, continuedBy } = request;
    const marks = prefixes.map(({ length, hasOtherReader, loops }): PlannedMark => {
      const { section, end } = pieces[length - 1]!;
      return { in: section, after: end, loops: hasOtherReader ? undefined : loops };
    });
    const grown = growingPrefixOf(request, analysis);
    const last = grown.at(-1);
    if (last) {
      const grows = obtain(growing, grown.map(({ term }) => term.number).join(), () => growing.size + 1);
      marks.push({
        in: last.section,
        after: last.end,
        loops: request.loops.length - last.term.depth + 1,
        grows,
      });
    }
    if (continuedBy)
      marks.push({ in: "conversation", loops: continuedBy === "step" ? undefined : continuedBy });
    return marks.length > 0 ? [[id, marks] as const] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Each model step's shared prefixes that can be long enough to cache, shortest first. */
export function sharedPrefixes(analysis: Analysis): Map<SymbolicRequest, SharedPrefix[]> {
  const requests = requestsOf(analysis.program);
  const root = newNode();
  const paths = requests.map((request) => {
    let node = root;
    return request.pieces.map(({ term }) => {
      node = obtain(node.next, term, newNode);
      node.requests.push(request);
      return node;
    });
  });
  return new Map(requests.map((request, index) => [request, prefixesOf(request, paths[index]!, analysis)]));
}

function prefixesOf(request: SymbolicRequest, path: readonly Node[], analysis: Analysis): SharedPrefix[] {
  const { pieces } = request;
  const prefixes: SharedPrefix[] = [];
  let [depth, covered] = [0, 0];
  for (const [index, piece] of pieces.entries()) {
    depth = Math.max(depth, piece.term.depth);
    const { requests } = path[index]!;
    const [next, nextNode] = [pieces[index + 1], path[index + 1]];
    if (next && next.term.depth <= depth && nextNode?.requests.length === requests.length) continue;

    // Fewer requests share the next piece. A prefix ends with a line or a value, where a split is of no account.
    const length = piece.text?.endsWith("\n") === false ? index : index + 1;
    const added = tokensIn(pieces.slice(covered, length), analysis);
    if (added < (prefixes.length === 0 ? MIN_CACHED_TOKENS : MIN_ADDED_TOKENS)) continue;
    const hasOtherReader = requests.some((other) => other !== request && !areExclusive(request, other));
    const loops = request.loops.length - depth;
    if (!hasOtherReader && loops === 0) break;
    prefixes.push({ length, requests, hasOtherReader, loops });
    covered = length;
  }
  return prefixes;
}

/** The pieces up to a text or a list of messages that a loop appends to, if that loop changes nothing before it. */
function growingPrefixOf({ pieces }: SymbolicRequest, { types }: Analysis): readonly Piece[] {
  const index = pieces.findLastIndex(({ term, value, isFile }, at) => {
    if (!term.grows || isFile) return false;
    // A list that is printed ends with a bracket, so it is no prefix of a longer one.
    if (value && !isText(types.typing.of(value))) return false;
    return pieces.slice(0, at).every((before) => before.term.depth < term.depth);
  });
  return pieces.slice(0, index + 1);
}

/** The most that these pieces can hold. */
export function tokensIn(pieces: readonly Piece[], { types }: Analysis): number {
  const tokensOf = ({ text = "", value, isLong }: Piece): number => {
    const type = value && types.typing.of(value);
    return isLong || (type && !isShort(type)) ? Infinity : text.length / CHARACTERS_PER_TOKEN;
  };
  return pieces.reduce((total, piece) => total + tokensOf(piece), 0);
}

/** Whether each of its values is a number or a word. */
export function isShort(type: Type | undefined): boolean {
  return type !== undefined && (isNumeric(type) || type.kind === "boolean" || choicesOf(type) !== undefined);
}

function newNode(): Node {
  return { requests: [], next: new Map() };
}
