import { useState, type ReactNode } from "react";

interface SplitProps {
  readonly label: string;
  readonly direction: "across" | "down";
  /** The first part's share at the start, in percent. */
  readonly share: number;
  readonly children: readonly [ReactNode, ReactNode];
}

const KEY_STEPS: Record<string, number> = { ArrowLeft: -4, ArrowUp: -4, ArrowRight: 4, ArrowDown: 4 };

/** Two parts with a bar between them, which the pointer or the arrow keys move. */
export function Split({ label, direction, share: initial, children }: SplitProps): ReactNode {
  const [share, setShare] = useState(initial);
  const resize = (wanted: number): void => setShare(Math.min(85, Math.max(15, wanted)));
  const tracks = `minmax(0, ${share}fr) 1px minmax(0, ${100 - share}fr)`;
  const style = direction === "across" ? { gridTemplateColumns: tracks } : { gridTemplateRows: tracks };
  return (
    <div className="split" style={style}>
      {children[0]}
      <div
        role="separator"
        tabIndex={0}
        aria-label={label}
        aria-valuenow={Math.round(share)}
        aria-orientation={direction === "across" ? "vertical" : "horizontal"}
        onKeyDown={({ key }) => resize(share + (KEY_STEPS[key] ?? 0))}
        onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
        onPointerMove={({ currentTarget, pointerId, clientX, clientY }) => {
          if (!currentTarget.hasPointerCapture(pointerId)) return;
          const { left, top, width, height } = currentTarget.parentElement!.getBoundingClientRect();
          resize(100 * (direction === "across" ? (clientX - left) / width : (clientY - top) / height));
        }}
      />
      {children[1]}
    </div>
  );
}
