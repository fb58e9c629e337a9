import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { lastIdOf, type ChatState } from "../state.js";

/** Keeps the end of the transcript in view, but opens an answer that is taller than the view at its start. */
export function useScrolling(state: ChatState): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  const { history, outgoing, isDisconnected } = state;
  /** The index of the first line that came with the latest change. */
  const firstNew = useRef(0);
  const shown = useRef<{ count: number; partial?: string }>({ count: 0 });

  useLayoutEffect(() => {
    const lines = history?.lines ?? [];
    const { count, partial } = shown.current;
    if (count !== lines.length) {
      const known = count < lines.length ? count : 0;
      firstNew.current = Math.max(known, lines.findLastIndex(({ from }) => from === "user") + 1);
    }
    shown.current = { count: lines.length, partial: history?.partial };
    const view = ref.current;
    if (!view) return;
    const top = outgoing ? view.scrollHeight : startOf(view, firstNew.current);
    // The customer may have read on in a reply that was being written.
    view.scrollTop = partial ? Math.max(top, view.scrollTop) : top;
  }, [lastIdOf(history), history?.partial, history?.status, outgoing?.state]);

  useLayoutEffect(() => {
    if (isDisconnected) ref.current?.scrollTo(0, ref.current.scrollHeight);
  }, [isDisconnected]);

  useLayoutEffect(() => {
    const view = ref.current;
    if (!view) return undefined;
    let height = view.clientHeight;
    const observer = new ResizeObserver(() => {
      // A closed widget has no height. A keyboard, or a field that grows, must not cover the last line.
      if (height === 0) view.scrollTop = startOf(view, firstNew.current);
      else view.scrollTop += Math.max(height - view.clientHeight, 0);
      height = view.clientHeight;
    });
    observer.observe(view);
    return () => observer.disconnect();
  }, []);
  return ref;
}

function startOf(view: HTMLElement, index: number): number {
  return view.querySelectorAll<HTMLElement>(".line")[index]?.offsetTop ?? view.scrollHeight;
}
