import { useId, useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactNode } from "react";

/** As in the style sheet. */
const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;

interface LongListProps<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly selected: string | undefined;
  readonly onSelect: (id: string) => void;
  readonly onSideways?: (item: Item, direction: "left" | "right") => void;
  readonly children: (item: Item) => ReactNode;
}

/** A list of which only the visible rows are on the page, so that its length costs nothing. */
export function LongList<Item extends { id: string }>(props: LongListProps<Item>): ReactNode {
  const { label, items, selected, onSelect, onSideways, children } = props;
  const holder = useRef<HTMLDivElement>(null);
  const prefix = useId();
  const [visible, setVisible] = useState({ top: 0, height: 0 });
  const measure = (): void =>
    setVisible({ top: holder.current?.scrollTop ?? 0, height: holder.current?.clientHeight ?? 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(holder.current!);
    return () => observer.disconnect();
  }, []);

  const at = items.findIndex(({ id }) => id === selected);
  const last = useRef({ selected: "", at: -1 });
  useLayoutEffect(() => {
    const list = holder.current!;
    const { scrollTop, clientHeight } = list;
    const top = at * ROW_HEIGHT;
    const isFar = top < scrollTop - ROW_HEIGHT || top > scrollTop + clientHeight;
    if (at < 0) return;
    // Rows that are added above the selected one must not move it.
    if (selected === last.current.selected) list.scrollTop += (at - last.current.at) * ROW_HEIGHT;
    else if (isFar) list.scrollTop = top - (clientHeight - ROW_HEIGHT) / 2;
    else list.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    last.current = { selected: selected ?? "", at };
    measure();
  }, [selected, at]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const page = Math.floor(visible.height / ROW_HEIGHT);
    const to = {
      ArrowUp: at - 1,
      ArrowDown: at + 1,
      PageUp: at - page,
      PageDown: at + page,
      Home: 0,
      End: items.length,
    }[event.key];
    const current = items[at];
    const next = to === undefined ? undefined : items[Math.max(0, Math.min(items.length - 1, to))];
    if (next) onSelect(next.id);
    else if (current && /^Arrow(Left|Right)$/.test(event.key))
      onSideways?.(current, event.key === "ArrowLeft" ? "left" : "right");
    else return;
    event.preventDefault();
  };

  const first = Math.max(0, Math.floor(visible.top / ROW_HEIGHT) - SPARE_ROWS);
  const shown = items.slice(first, Math.ceil((visible.top + visible.height) / ROW_HEIGHT) + SPARE_ROWS);
  return (
    <div
      ref={holder}
      className="long-list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected && prefix + selected}
      tabIndex={0}
      onScroll={measure}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: items.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
        {shown.map((item, index) => (
          <div
            key={item.id}
            id={prefix + item.id}
            role="option"
            aria-selected={item.id === selected}
            aria-posinset={first + index + 1}
            aria-setsize={items.length}
            data-row={item.id}
            onClick={() => onSelect(item.id)}
          >
            {children(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
