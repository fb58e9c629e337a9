import type { ReactNode } from "react";
import type { Variable } from "../../toolchain/studio/protocol.js";
import { toggleVariable } from "../state/selection.js";
import { useStudio } from "../state/store.js";

export function VariableChip({ variable }: { variable: Variable }): ReactNode {
  const isSelected = useStudio((state) => state.variable === variable.key);
  return (
    <button
      className="chip"
      title={variable.type}
      aria-pressed={isSelected}
      onClick={() => toggleVariable(variable)}
    >
      {variable.label}
    </button>
  );
}
