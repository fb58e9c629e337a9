import { useReactFlow } from "@xyflow/react";
import type { DragEvent, HTMLAttributes } from "react";
import { create } from "zustand";
import type { Target } from "../state/edits.js";
import type { Slot } from "./drawing.js";

/** What is being dragged: a step of the graph, or a new one from the palette. */
export interface Dragged {
  fits(target: Target): boolean;
  drop(target: Target): void;
}

/** `over` is the key of the slot that a drop would go to. */
export const useDrag = create<{ dragged?: Dragged; over?: string }>(() => ({}));

/** Near an edge of the canvas, a drag pans it. */
const EDGE = { width: 40, speed: 18 } as const;
/** How far from a slot a drop still counts. */
const REACH = 220;

export function startDrag(event: DragEvent, dragged: Dragged): void {
  // A type of our own, so that no text field takes the drop.
  event.dataTransfer.setData("application/x-spexc-step", "step");
  useDrag.setState({ dragged });
  event.currentTarget.addEventListener("dragend", endDrag, { once: true });
}

function endDrag(): void {
  useDrag.setState({ dragged: undefined, over: undefined });
}

export function useDropHandlers(slots: readonly Slot[]): HTMLAttributes<HTMLElement> {
  const flow = useReactFlow();
  const nearest = ({ clientX, clientY }: DragEvent): Slot | undefined => {
    const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
    // Cards are wide, so the distance across counts for less.
    const distanceTo = (slot: Slot): number => Math.hypot((slot.x - x) / 2, slot.y - y);
    return slots
      .filter((slot) => distanceTo(slot) < REACH && useDrag.getState().dragged?.fits(slot))
      .toSorted((a, b) => distanceTo(a) - distanceTo(b))[0];
  };
  const panAtEdge = ({ clientX, clientY, currentTarget }: DragEvent): void => {
    const { left, right, top, bottom } = currentTarget.getBoundingClientRect();
    const push = (at: number, low: number, high: number): number =>
      at < low + EDGE.width ? EDGE.speed : at > high - EDGE.width ? -EDGE.speed : 0;
    const { x, y, zoom } = flow.getViewport();
    // A drag from the palette comes in over the left edge, which must not pan.
    const dx = useDrag.getState().over === undefined ? 0 : push(clientX, left, right);
    const dy = push(clientY, top, bottom);
    if (dx !== 0 || dy !== 0) void flow.setViewport({ x: x + dx, y: y + dy, zoom });
  };
  const onDragOver = (event: DragEvent): void => {
    if (!useDrag.getState().dragged) return;
    event.preventDefault();
    panAtEdge(event);
    useDrag.setState({ over: nearest(event)?.key });
  };
  return {
    onDragEnter: onDragOver,
    onDragOver,
    onDrop(event) {
      event.preventDefault();
      const [{ dragged }, slot] = [useDrag.getState(), nearest(event)];
      endDrag();
      if (slot) dragged?.drop(slot);
    },
  };
}
