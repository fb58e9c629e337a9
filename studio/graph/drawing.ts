import { type Node } from "@xyflow/react";
import type { ElkNode } from "elkjs/lib/elk-api.js";
import { CARD, GAP, LANE, type Point, type Rect } from "./layout.js";
import type { Box, Column, Scene } from "./scene.js";

/** A place where a step can be put. */
export interface Slot extends Point {
  readonly key: string;
  readonly column: Column;
  readonly index: number;
}

export type BoxNode = Node<{ box: Box }, "box">;
export type LaneNode = Node<{ column: Column }, "lane">;
export type SlotNode = Node<{ slot: Slot }, "slot">;

const SLOT_SIZE = 20;
/** Blocks and their lanes stack up from 0, by depth. The style sheet puts arrows at 500. */
const LAYER = { card: 501, slot: 502 } as const;

/** A scene with its layout, as React Flow's nodes and the arrows between them. */
export class Drawing {
  readonly nodes: (BoxNode | LaneNode)[] = [];
  readonly slotNodes: SlotNode[] = [];
  /** The points of each arrow. */
  readonly arrows: Point[][] = [];
  readonly slots: Slot[] = [];
  readonly rects = new Map<string, Rect>();

  constructor(
    readonly scene: Scene,
    { children = [], edges = [], width = 0 }: ElkNode,
  ) {
    const { root, outline } = scene;
    const column = root.columns[0]!;
    if (outline.language === "workflow") {
      // The main line stays where it is, however wide the blocks on it grow.
      const [start, ...steps] = children;
      const origin = { x: -(start!.x ?? 0) - CARD.width / 2, y: 0 };
      const rect = this.box({ ...root, columns: [] }, start!, origin, 0);
      this.sequence(column, steps, origin, 0);
      if (column.boxes[0]) this.join(root, column.boxes[0]);
      else this.slot(column, 0, { x: 0, y: rect.y + rect.height + GAP });
      return;
    }
    const origin = { x: -width / 2, y: 0 };
    for (const [index, box] of column.boxes.entries()) this.box(box, children[index]!, origin, 0);
    for (const { startPoint, bendPoints = [], endPoint } of edges.flatMap(({ sections = [] }) => sections))
      this.arrows.push([startPoint, ...bendPoints, endPoint].map(({ x, y }) => ({ x: x + origin.x, y })));
  }

  private box(box: Box, shape: ElkNode, origin: Point, depth: number): Rect {
    const rect = rectOf(shape, origin);
    this.rects.set(box.key, rect);
    const layer = box.columns.length > 0 ? depth : LAYER.card;
    this.nodes.push({ id: box.key, type: "box", data: { box }, ...placed(rect, layer) });
    for (const [index, column] of box.columns.entries()) {
      const lane = shape.children![index]!;
      const inner = rectOf(lane, rect);
      // Lanes side by side are as tall as the tallest.
      const stretched = {
        ...inner,
        y: rect.y + CARD.height,
        height: rect.height - CARD.height - LANE.margin,
      };
      this.nodes.push({ id: column.key, type: "lane", data: { column }, ...placed(stretched, depth + 1) });
      if (column.boxes.length > 0) this.sequence(column, lane.children!, stretched, depth + 2);
      else this.slot(column, 0, { x: inner.x + inner.width / 2, y: stretched.y + LANE.label + GAP / 2 });
    }
    return rect;
  }

  private sequence(column: Column, shapes: readonly ElkNode[], origin: Point, depth: number): void {
    const { boxes, lane } = column;
    for (const [index, box] of boxes.entries()) {
      const { x, y, width, height } = this.box(box, shapes[index]!, origin, depth);
      const [before, after] = lane.isAcross
        ? [x - GAP / 2, x + width + GAP / 2].map((across) => ({ x: across, y: y + CARD.height / 2 }))
        : [y - GAP / 2 - 2, y + height + GAP / 2 - 2].map((down) => ({ x: x + width / 2, y: down }));
      this.slot(column, index, before!);
      if (index === boxes.length - 1) this.slot(column, index + 1, after!);
      if (index > 0 && !lane.isAcross) this.join(boxes[index - 1]!, box);
    }
  }

  private slot(column: Column, index: number, point: Point): void {
    const slot = { key: `${column.key}+${index}`, column, index, ...point };
    const rect = {
      x: slot.x - SLOT_SIZE / 2,
      y: slot.y - SLOT_SIZE / 2,
      width: SLOT_SIZE,
      height: SLOT_SIZE,
    };
    this.slots.push(slot);
    this.slotNodes.push({ id: slot.key, type: "slot", data: { slot }, ...placed(rect, LAYER.slot) });
  }

  private join(source: Box, target: Box): void {
    const [above, below] = [this.rects.get(source.key)!, this.rects.get(target.key)!];
    const x = below.x + below.width / 2;
    this.arrows.push([above.y + above.height, below.y].map((y) => ({ x, y })));
  }
}

function rectOf({ x = 0, y = 0, width = 0, height = 0 }: ElkNode, origin: Point): Rect {
  return { x: origin.x + x, y: origin.y + y, width, height };
}

/** With its size and handles known, React Flow need not draw a node to tell whether it is visible. */
function placed({ x, y, width, height }: Rect, zIndex: number): Omit<Node, "id" | "type" | "data"> {
  return { position: { x, y }, width, height, measured: { width, height }, handles: [], zIndex };
}
