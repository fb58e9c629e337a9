import { Background, Panel, ReactFlow, useReactFlow, ViewportPortal } from "@xyflow/react";
import type { ElkNode } from "elkjs/lib/elk-api.js";
import { ChevronsDownUp, ChevronsUpDown, Maximize, ZoomIn, ZoomOut } from "lucide-react";
import {
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
} from "react";
import { IconButton } from "../shell/controls.js";
import { showError } from "../state/store.js";
import { Drawing } from "./drawing.js";
import { layOut, shapeOf } from "./layout.js";
import { Arrows, cardId, DecorContext, NODE_TYPES, type Decor } from "./nodes.js";
import type { Scene } from "./scene.js";
import { extentOf, firstView, showing } from "./viewport.js";

/** Lays a scene out, unless it has the shape of the last one. Until that is done, the last drawing stays. */
export function useDrawing(scene: Scene): Drawing | undefined {
  const shape = useMemo(() => JSON.stringify(shapeOf(scene)), [scene]);
  const [laidOut, setLaidOut] = useState<{ shape: string; layout: ElkNode }>();
  const [last, setLast] = useState<Drawing>();

  useEffect(() => {
    let isWanted = true;
    layOut(JSON.parse(shape)).then((layout) => isWanted && setLaidOut({ shape, layout }), showError);
    return () => void (isWanted = false);
  }, [shape]);

  if (laidOut?.shape === shape && last?.scene !== scene) setLast(new Drawing(scene, laidOut.layout));
  return last;
}

interface CanvasProps extends ComponentProps<"div"> {
  readonly drawing: Drawing;
  readonly decor: Decor;
  readonly onBlankClick?: () => void;
}

/** A drawing that pans and zooms. It must be inside a `ReactFlowProvider`. */
export function Canvas({ drawing, decor, onBlankClick, ...rest }: CanvasProps): ReactNode {
  const { selected } = decor;
  const isEditable = decor.onDragStart !== undefined;
  const flow = useReactFlow();
  const holder = useRef<HTMLDivElement>(null);
  const nodes = useMemo(
    () => [...drawing.nodes, ...(isEditable ? drawing.slotNodes : [])],
    [drawing, isEditable],
  );
  const extent = useMemo(() => extentOf(drawing), [drawing]);
  const rect = selected === undefined ? undefined : drawing.rects.get(selected);

  const room = (): DOMRect => holder.current!.getBoundingClientRect();
  const keepVisible = useEffectEvent(
    () => rect && void flow.setViewport(showing(rect, flow.getViewport(), room())),
  );
  useEffect(() => keepVisible(), [selected, rect?.x, rect?.y, rect?.width, rect?.height]);
  // React Flow's `onInit` comes from a timer, by when the selection may have moved, or the graph may be gone.
  const showStart = useEffectEvent(
    () => void flow.setViewport(showing(rect, firstView(drawing, room()), room())),
  );
  useEffect(() => {
    if (flow.viewportInitialized) showStart();
  }, [flow.viewportInitialized]);

  return (
    <div className="canvas" ref={holder}>
      <div
        className="canvas-steps"
        role="tree"
        tabIndex={0}
        aria-activedescendant={selected && cardId(selected)}
        {...rest}
      >
        <DecorContext value={decor}>
          <ReactFlow
            nodes={nodes}
            nodeTypes={NODE_TYPES}
            onPaneClick={onBlankClick}
            translateExtent={extent}
            onlyRenderVisibleElements
            zIndexMode="manual"
            panOnScroll
            zoomOnDoubleClick={false}
            minZoom={0.05}
            maxZoom={1.75}
            nodesDraggable={false}
            nodesFocusable={false}
            elementsSelectable={false}
            disableKeyboardA11y
            deleteKeyCode={null}
            selectionKeyCode={null}
            panActivationKeyCode={null}
          >
            <Background gap={20} size={1.2} />
            <ViewportPortal>
              <Arrows arrows={drawing.arrows} />
            </ViewportPortal>
          </ReactFlow>
        </DecorContext>
      </div>
      <Panel position="bottom-left" className="canvas-controls">
        <IconButton icon={ZoomIn} label="Zoom in" onClick={() => void flow.zoomIn()} />
        <IconButton icon={ZoomOut} label="Zoom out" onClick={() => void flow.zoomOut()} />
        <IconButton
          icon={Maximize}
          label="Show everything"
          onClick={() => void flow.fitView({ maxZoom: 1 })}
        />
        <IconButton icon={ChevronsDownUp} label="Fold all" onClick={() => decor.onOpenAll(false)} />
        <IconButton icon={ChevronsUpDown} label="Unfold all" onClick={() => decor.onOpenAll(true)} />
      </Panel>
    </div>
  );
}
