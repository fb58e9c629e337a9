import type { NodeProps } from "@xyflow/react";
import { ChevronDown, ChevronRight, Plus } from "lucide-react";
import { createContext, memo, use, type DragEvent, type ReactNode } from "react";
import { colorOf, kindOf } from "../outline/kinds.js";
import { itemsUnder } from "../outline/outline.js";
import { KindIcon } from "../shell/controls.js";
import { update } from "../state/store.js";
import { useDrag } from "./drag.js";
import type { BoxNode, Drawing, LaneNode, SlotNode } from "./drawing.js";
import type { Box } from "./scene.js";

/** How the editor, or a run, decorates the cards. */
export interface Decor {
  readonly selected?: string;
  onSelect(box: Box): void;
  onOpen(box: Box, isOpen: boolean): void;
  onOpenAll(isOpen: boolean): void;
  /** The tone, which the style sheet maps to a colour, and the badges at the card's right. */
  decorate(box: Box): { readonly tone?: string; readonly badges?: ReactNode };
  onDragStart?(box: Box, event: DragEvent): void;
}

export const DecorContext = createContext<Decor>({
  onSelect() {},
  onOpen() {},
  onOpenAll() {},
  decorate: () => ({}),
});

export function cardId(key: string): string {
  return `card-${key}`;
}

function BoxView({ data: { box } }: NodeProps<BoxNode>): ReactNode {
  const decor = use(DecorContext);
  const { item, key, id, isOpen, columns } = box;
  const [kind, { tone, badges }] = [kindOf(item), decor.decorate(box)];
  const canFold = isOpen !== undefined && item.role !== "file";
  const hidden = isOpen === false ? itemsUnder(item).length - 1 : 0;
  const isDraggable = decor.onDragStart !== undefined && typeof item.path.at(-1) === "number";
  return (
    <div
      className={columns.length > 0 ? "box block" : "box"}
      style={colorOf(kind.family)}
      data-tone={tone}
      data-selected={decor.selected === key}
      data-folded={hidden > 0}
    >
      <div
        id={cardId(key)}
        className="card nopan"
        role="treeitem"
        aria-selected={decor.selected === key}
        aria-expanded={canFold ? isOpen : undefined}
        data-step={id}
        draggable={isDraggable}
        onDragStart={(event) => decor.onDragStart?.(box, event)}
        onClick={() => decor.onSelect(box)}
        onDoubleClick={() => canFold && decor.onOpen(box, !isOpen)}
      >
        <KindIcon kind={kind} />
        <span className="card-text">
          <span className="card-title">
            {item.title && <strong>{item.title}</strong>}
            {item.title ? <small>{item.kind}</small> : <strong>{item.kind || "empty"}</strong>}
            {hidden > 0 && <small>{hidden === 1 ? "1 step" : `${hidden} steps`}</small>}
          </span>
          {item.detail && (
            <span className="card-detail" title={item.detail}>
              {item.detail}
            </span>
          )}
        </span>
        {canFold && (
          <button
            className="icon-button"
            tabIndex={-1}
            aria-label={isOpen ? "Fold" : box.modules.length > 0 ? "Open the module here" : "Unfold"}
            onDoubleClick={(event) => event.stopPropagation()}
            onClick={() => decor.onOpen(box, !isOpen)}
          >
            {isOpen ? <ChevronDown /> : <ChevronRight />}
          </button>
        )}
        <span className="card-badges">{badges}</span>
      </div>
    </div>
  );
}

function LaneView({ data: { column } }: NodeProps<LaneNode>): ReactNode {
  return (
    <div className="lane" data-empty={column.boxes.length === 0}>
      <span title={column.lane.label}>{column.lane.label}</span>
    </div>
  );
}

function SlotView({ data: { slot } }: NodeProps<SlotNode>): ReactNode {
  const state = useDrag(({ dragged, over }) =>
    !dragged ? undefined : over === slot.key ? "over" : dragged.fits(slot) ? "open" : "closed",
  );
  const { lane, boxes } = slot.column;
  return (
    <button
      className="slot nopan"
      tabIndex={-1}
      aria-label="Add a step here"
      data-place={[...lane.path, slot.index].join("/")}
      data-state={state}
      data-alone={boxes.length === 0 || (lane.label === "" && slot.index === boxes.length)}
      onClick={() => update({ dialog: { kind: "add", slot } })}
    >
      <Plus />
    </button>
  );
}

/** In the coordinates of the nodes. */
export const Arrows = memo(({ arrows }: Pick<Drawing, "arrows">) => (
  <svg className="arrows" aria-hidden>
    <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
      <path d="M0 0L8 4L0 8z" />
    </marker>
    {arrows.map((points, index) => (
      <polyline key={index} points={points.flatMap(({ x, y }) => [x, y]).join()} markerEnd="url(#arrow)" />
    ))}
  </svg>
));

export const NODE_TYPES = { box: memo(BoxView), lane: memo(LaneView), slot: memo(SlotView) };
