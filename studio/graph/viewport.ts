import type { CoordinateExtent, Viewport } from "@xyflow/react";
import type { Drawing } from "./drawing.js";
import { CARD, type Rect } from "./layout.js";

type Size = Pick<Rect, "width" | "height">;

const MARGIN = 24;
const OVERSCROLL = 560;
/** Any smaller, and a card cannot be read. */
const READABLE_ZOOM = 0.85;

function zoomFor(width: number, room: Size): number {
  return Math.max(READABLE_ZOOM, Math.min(1, (room.width - 2 * MARGIN) / width));
}

/** The top of a drawing, in its whole width if that can be read. */
export function firstView({ rects }: Drawing, room: Size): Viewport {
  const half = Math.max(0, ...[...rects.values()].flatMap(({ x, width }) => [-x, x + width]));
  return { x: room.width / 2, y: MARGIN, zoom: zoomFor(2 * half, room) };
}

/** The nearest view that shows a box, or of a block that is too large, its heading. */
export function showing(rect: Rect | undefined, view: Viewport, room: Size): Viewport {
  if (!rect) return view;
  const zoom = Math.min(view.zoom, zoomFor(rect.width, room));
  const along = (offset: number, start: number, size: number, least: number, space: number): number => {
    const at = offset + start * view.zoom;
    const fits = size * zoom + 2 * MARGIN <= space;
    const last = space - MARGIN - (fits ? size : least) * zoom;
    const isVisible = at >= 0 && at <= last + MARGIN;
    return (isVisible ? at : Math.max(MARGIN, fits ? Math.min(at, last) : 0)) - start * zoom;
  };
  return {
    x: along(view.x, rect.x, rect.width, CARD.width, room.width),
    y: along(view.y, rect.y, rect.height, CARD.height, room.height),
    zoom,
  };
}

/** How far the view can go, so that the graph is never scrolled out of reach. */
export function extentOf({ rects }: Drawing): CoordinateExtent {
  const all = [...rects.values()];
  const [left, right] = [
    Math.min(0, ...all.map(({ x }) => x)),
    Math.max(0, ...all.map(({ x, width }) => x + width)),
  ];
  const bottom = Math.max(0, ...all.map(({ y, height }) => y + height));
  return [
    [left - OVERSCROLL, -OVERSCROLL / 2],
    [right + OVERSCROLL, bottom + OVERSCROLL],
  ];
}
