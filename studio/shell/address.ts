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
    const address = addressOf(now);
    if (address === addressOf(last)) return;
    // The newest run opens by itself, so going back to the list alone would only open it again.
    const isAutomatic = last.run === undefined && address === addressOf({ ...last, run: now.run });
    history[isAutomatic ? "replaceState" : "pushState"](null, "", address);
  });
}

function addressOf({ root: file, view, run, before }: Studio): string {
  const parts = Object.entries({ file, view, run, before });
  return `#${new URLSearchParams(parts.flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;
}
