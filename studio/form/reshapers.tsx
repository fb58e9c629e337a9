import { FileText, List, ListTree } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../shell/controls.js";
import { edit } from "../state/edits.js";
import { showError } from "../state/store.js";
import { isBlank, mainKeyOf, shapeFor, type Shape } from "./fields.js";
import { moveToFile } from "./prompt-file.js";
import type { Subject } from "./subject.js";

type ReshapersProps = Readonly<{ subject: Subject; shapes: readonly Shape[]; label: string }>;

/** The buttons that give a plain value one of its key's other shapes. None of them loses what is written. */
export function Reshapers({ subject, shapes, label }: ReshapersProps): ReactNode {
  const { box, path, node } = subject;
  if (node && node.kind !== "scalar") return undefined;
  const [current, isEmpty] = [shapeFor(shapes, node), isBlank(node) || node?.text === ""];
  const set = (value: unknown) => (): void => void edit(box, { kind: "set", path, value });
  // `1.10` is kept as it is written.
  const old = String(node?.value) === node?.text ? node.value : node?.text;
  return shapes.map((shape, index) => {
    if (shape.kind === "prompt" && !isEmpty) {
      const move = (): void => void moveToFile(subject).catch(showError);
      return <IconButton key={index} icon={FileText} label={`Move ${label} to a file`} onClick={move} />;
    }
    if (shape === current) return undefined;
    if (shape.kind === "list")
      return (
        <IconButton
          key={index}
          icon={List}
          label={`Make ${label} a list`}
          onClick={set(isEmpty ? [] : [old])}
        />
      );
    const isShortForGroup = shape.kind === "group" && shape.fields.some(({ isRequired }) => isRequired);
    if (!isShortForGroup && !(isEmpty && (shape.kind === "map" || shape.kind === "group"))) return undefined;
    const value = shape.kind === "group" ? { [mainKeyOf(shape.fields)]: isEmpty ? null : old } : {};
    return <IconButton key={index} icon={ListTree} label={`Give ${label} keys`} onClick={set(value)} />;
  });
}
