import { EXIT } from "../../runtime/hosts/exit.js";
import { emitGraph } from "../emit/graph.js";
import { checkEntry } from "./single.js";

export function graphCommand(file: string): number {
  const checked = checkEntry(file);
  if (checked) process.stdout.write(emitGraph(checked.analysis));
  return checked ? EXIT.done : EXIT.failed;
}
