import { openProgram } from "../state/selection.js";
import { studio, update, useStudio, type Studio } from "../state/store.js";

/** Keeps the open file, the view and the run in the URL, so that a reload and the back button work. */
export function followAddress(firstFile: string | undefined): void {
  let isReading = false;
  const read = (): void => {
    const query = new URLSearchParams(location.hash.slice(1));
    const { file = firstFile, view, run, before } = Object.fromEntries(query);
    isReading = true;
    update({ view: view === "runs" ? "runs" : "editor", run, before });
    if (file !== undefined) void openProgram(file);
    isReading = false;
  };
  read();
  history.replaceState(null, "", addressOf(studio()));
  addEventListener("popstate", read);
  useStudio.subscribe((now, last) => {
    if (isReading) return;
    if (now.root !== last.root || now.view !== last.view) history.pushState(null, "", addressOf(now));
    else if (now.run !== last.run || now.before !== last.before)
      history.replaceState(null, "", addressOf(now));
  });
}

function addressOf({ root: file, view, run, before }: Studio): string {
  const parts = Object.entries({ file, view, run, before });
  return `#${new URLSearchParams(parts.flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;
}
