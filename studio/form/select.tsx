import { useRef, useState, type ReactNode } from "react";
import type { Labelled } from "./text-box.js";

interface SelectProps extends Labelled {
  readonly value: string;
  /** Each value with its words. */
  readonly options: readonly (readonly [value: string, words: string])[];
  readonly onChoose: (value: string) => void;
}

/** The keyboard passes through options on its way, so its choice counts only on Enter, or when the field is left. */
export function Select({
  label,
  id,
  describedBy,
  takesFocus,
  value,
  options,
  onChoose,
}: SelectProps): ReactNode {
  const [passing, setPassing] = useState<string>();
  const isKeyDown = useRef(false);
  const choose = (choice: string = value): void => {
    setPassing(undefined);
    if (choice !== value) onChoose(choice);
  };
  return (
    <select
      id={id}
      aria-label={label}
      aria-describedby={describedBy}
      autoFocus={takesFocus}
      value={passing ?? value}
      onChange={({ target }) => (isKeyDown.current ? setPassing(target.value) : choose(target.value))}
      onBlur={() => choose(passing)}
      onPointerDown={() => (isKeyDown.current = false)}
      onKeyUp={() => (isKeyDown.current = false)}
      onKeyDown={(event) => {
        isKeyDown.current = !["Enter", " ", "Tab", "Escape"].includes(event.key) && !event.altKey;
        if (event.key !== "Enter" || passing === undefined) return;
        event.preventDefault();
        choose(passing);
      }}
    >
      {options.map(([each, words]) => (
        <option key={each} value={each}>
          {words}
        </option>
      ))}
    </select>
  );
}
