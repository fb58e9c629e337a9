/** The list of names under a field that is being typed in. */

import {
  useEffect,
  useEffectEvent,
  useId,
  useState,
  type AriaAttributes,
  type KeyboardEvent,
  type ReactNode,
} from "react";
import type { Completion, Offer } from "../../toolchain/studio/protocol.js";
import { applyEdit, type Edit } from "../../toolchain/yaml-edit/index.js";
import type { Source } from "../graph/scene.js";
import { invitesNames, offerAt } from "../text/completions.js";

/** In `prose`, only a placeholder holds a name. */
export type Syntax = "prose" | "names" | "yaml";

interface Suggestions {
  readonly list: ReactNode;
  readonly attributes: AriaAttributes;
  /** Call it when the text has changed. */
  follow(field: HTMLTextAreaElement): void;
  onClick(field: HTMLTextAreaElement): void;
  /** Returns whether it handled the key. */
  onKey(event: KeyboardEvent<HTMLTextAreaElement>): boolean;
  close(): void;
}

interface Cursor {
  readonly field: HTMLTextAreaElement;
  readonly before: string;
  /** The row that the arrow keys have reached. With none, Enter keeps what is typed. */
  readonly at?: number;
}

const LAST_WORD = /[\p{L}\p{N}_]{0,200}$/u;
const OPEN_PLACEHOLDER = /(\{\{|\$\{)[^{}\n]*$/;
/** Stands for the cursor while the field's text is put into the file's. */
const MARK = "\uE001";
const MAX_ROWS = 50;

export function useSuggestions(
  source: Source,
  syntax: Syntax | undefined,
  editFor: (text: string) => Edit,
  type: (text: string) => void,
): Suggestions {
  const id = useId();
  const [cursor, setCursor] = useState<Cursor>();
  const [offer, setOffer] = useState<Offer & { stem: string }>();

  // The server is asked once for each word, and its answer is narrowed here.
  const stem = cursor?.before.replace(LAST_WORD, "");
  const ask = useEffectEvent(async (start: string): Promise<Offer> => {
    const after = cursor!.field.value.slice(cursor!.before.length);
    const { text } = applyEdit(source.text, editFor(start + MARK + after));
    return await offerAt(source.file, text.replace(MARK, ""), text.indexOf(MARK));
  });
  useEffect(() => {
    let isWanted = true;
    // Text that cannot be written has nothing to complete, and is refused when the field is left.
    if (stem !== undefined)
      ask(stem).then(
        (answer) => isWanted && setOffer({ ...answer, stem }),
        () => {},
      );
    return () => void (isWanted = false);
  }, [stem]);

  const start = offer ? offer.stem.length - offer.typed : 0;
  const rows =
    cursor && offer?.stem === stem ? matching(offer?.items ?? [], cursor.before.slice(start), syntax) : [];
  const open = (field: HTMLTextAreaElement, isWanted: (before: string) => boolean): void => {
    const before = field.value.slice(0, field.selectionStart);
    setCursor(syntax && isWanted(before) ? { field, before } : undefined);
  };
  const close = (): void => setCursor(undefined);
  const accept = ({ field, before }: Cursor, { text, label, kind }: Completion): void => {
    field.setRangeText(text ?? label, start, before.length, "end");
    type(field.value);
    open(field, () => kind === "folder");
  };

  const onKey: Suggestions["onKey"] = ({ key, ctrlKey, currentTarget }) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    const picked = rows[cursor?.at ?? -1];
    if (key === " " && ctrlKey) open(currentTarget, () => true);
    else if (!cursor || rows.length === 0) return false;
    else if (step)
      setCursor({ ...cursor, at: ((cursor.at ?? (step > 0 ? -1 : 0)) + step + rows.length) % rows.length });
    else if (picked && (key === "Enter" || key === "Tab")) accept(cursor, picked);
    else if (key === "Escape") close();
    else {
      if (/^(Arrow|Home|End|Page)/.test(key)) close();
      return false;
    }
    return true;
  };
  const list = cursor && rows.length > 0 && (
    <ul id={id} className="suggestions" role="listbox" aria-label="Names" style={placeUnder(cursor.field)}>
      {rows.map((row, index) => (
        <li
          key={row.label}
          id={`${id}${index}`}
          role="option"
          title={row.description}
          aria-selected={index === cursor.at}
          ref={(element) => void (index === cursor.at && element?.scrollIntoView({ block: "nearest" }))}
          onClick={() => accept(cursor, row)}
        >
          <code>{row.label}</code> <small>{row.detail}</small>
        </li>
      ))}
    </ul>
  );
  return {
    // A press on the list must leave the focus in the field.
    list: list && <div onMouseDown={(event) => event.preventDefault()}>{list}</div>,
    attributes: list
      ? {
          "aria-controls": id,
          "aria-activedescendant": cursor.at === undefined ? undefined : `${id}${cursor.at}`,
        }
      : {},
    follow: (field) =>
      open(field, (before) => invitesNames(before) && (syntax !== "prose" || OPEN_PLACEHOLDER.test(before))),
    onClick: (field) => open(field, () => field.value === "" && syntax === "names"),
    onKey,
    close,
  };
}

function matching(items: readonly Completion[], typed: string, syntax: Syntax | undefined): Completion[] {
  const placeOf = ({ label }: Completion): number => label.toLowerCase().indexOf(typed.toLowerCase());
  return items
    .filter((item) => placeOf(item) >= 0 && (item.text ?? item.label) !== typed)
    .filter(({ kind }) => kind !== "key" || syntax === "yaml")
    .toSorted((a, b) => Math.sign(placeOf(a)) - Math.sign(placeOf(b)) || (a.rank ?? 0) - (b.rank ?? 0))
    .slice(0, MAX_ROWS);
}

/** In the page's coordinates, so that the form's scrolling does not cut the list off. */
function placeUnder(field: HTMLElement): { top: number; left: number; width: number; maxHeight: number } {
  const { left, width, bottom } = field.getBoundingClientRect();
  const top = Math.min(bottom, field.closest(".form")!.getBoundingClientRect().bottom) + 2;
  return { top, left, width, maxHeight: Math.min(200, innerHeight - top - 4) };
}
