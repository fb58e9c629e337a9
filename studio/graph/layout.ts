import ELK, { type ElkNode } from "elkjs/lib/elk-api.js";
import { urlOf } from "../api.js";
import type { Box, Column, Scene } from "./scene.js";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Rect extends Point {
  readonly width: number;
  readonly height: number;
}

type Padding = readonly [top: number, sides: number, bottom: number];

export const CARD = { width: 272, height: 56 } as const;
/** Between two steps. It has room for the button that adds one. */
export const GAP = 36;
export const LANE = { label: 24, margin: 10, emptyWidth: 92 } as const;

const elk = new ELK({ workerUrl: urlOf("/layout.js") });

const AGENT_LAYOUT = {
  "elk.algorithm": "layered",
  "elk.direction": "DOWN",
  "elk.separateConnectedComponents": "false",
  "elk.layered.considerModelOrder.strategy": "NODES_AND_EDGES",
  "elk.spacing.nodeNode": "40",
  "elk.layered.spacing.nodeNodeBetweenLayers": "56",
  "elk.layered.spacing.edgeNodeBetweenLayers": "28",
  "elk.layered.mergeEdges": "true",
  "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
};

/** Only a chatbot's agents form a graph, which ELK lays out in a worker. All else is placed by `shapeOf`. */
export async function layOut({ children = [], edges }: ElkNode): Promise<ElkNode> {
  if (!edges) return stacked(children, "down", GAP, [12, 12, 12]);
  const sized = children.map(({ id, width, height }) => ({
    id,
    width,
    height,
    layoutOptions: { "elk.alignment": "TOP" },
  }));
  const graph = await elk.layout({ id: "root", layoutOptions: AGENT_LAYOUT, children: sized, edges });
  return { ...graph, children: graph.children?.map(({ x, y }, index) => ({ ...children[index]!, x, y })) };
}

/** The input of `layOut`. It holds no text and no key, so it changes only when the program's structure does. */
export function shapeOf({ root, outline }: Scene): ElkNode {
  const { boxes } = root.columns[0]!;
  if (outline.language === "workflow")
    return { id: "", children: [{ id: "", ...CARD }, ...boxes.map(boxShape)] };
  const idOf = (name: string): string => `box${boxes.findIndex(({ id }) => id === name)}`;
  const edges = outline.links.map(([from, to], index) => ({
    id: `link${index}`,
    sources: [idOf(from)],
    targets: [idOf(to)],
  }));
  return { id: "", children: boxes.map((box, index) => ({ ...boxShape(box), id: `box${index}` })), edges };
}

function boxShape({ columns }: Box): ElkNode {
  if (columns.length === 0) return { id: "", ...CARD };
  const lanes = columns.map((column) => columnShape(column, columns));
  return stacked(lanes, "across", LANE.margin, [CARD.height, LANE.margin, LANE.margin]);
}

function columnShape({ lane, boxes }: Column, siblings: readonly Column[]): ElkNode {
  if (boxes.length === 0) {
    const isAllEmpty = siblings.every((each) => each.boxes.length === 0);
    const share = (CARD.width - LANE.margin * (siblings.length + 1)) / siblings.length;
    return { id: "", width: Math.max(LANE.emptyWidth, isAllEmpty ? share : 0), height: LANE.label + GAP + 8 };
  }
  return lane.isAcross
    ? stacked(boxes.map(boxShape), "across", GAP, [GAP - 6, GAP - 4, 12])
    : stacked(boxes.map(boxShape), "down", GAP, [GAP, 12, GAP - 4]);
}

/** Places nodes in a centred column, or in a row that is aligned at the top. */
function stacked(
  nodes: readonly ElkNode[],
  direction: "down" | "across",
  gap: number,
  padding: Padding,
): ElkNode {
  const [top, sides, bottom] = padding;
  const widest = Math.max(...nodes.map(({ width }) => width!));
  let offset = 0;
  const children = nodes.map((node) => {
    const [x, y] = direction === "down" ? [(widest - node.width!) / 2, offset] : [offset, 0];
    offset += (direction === "down" ? node.height! : node.width!) + gap;
    return { ...node, x: sides + x, y: top + y };
  });
  const width = Math.max(...children.map(({ x, width }) => x + width!)) + sides;
  const height = Math.max(...children.map(({ y, height }) => y + height!)) + bottom;
  return { id: "", width, height, children };
}
