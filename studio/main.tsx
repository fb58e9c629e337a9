import { createRoot } from "react-dom/client";
import type { Project, Vocabulary } from "../toolchain/studio/protocol.js";
import { get } from "./api.js";
import { followAddress } from "./shell/address.js";
import { App } from "./shell/app.js";
import { onPageKey, warnIfUnsaved } from "./shell/page-keys.js";
import { watchDisk } from "./state/disk.js";
import { showError, update } from "./state/store.js";

async function start(): Promise<void> {
  const [project, vocabulary] = await Promise.all([get<Project>("project"), get<Vocabulary>("vocabulary")]);
  // A program near the top of the folder is the least likely to be a module.
  const [nearest] = project.programs
    .map(({ file }) => file)
    .toSorted((a, b) => a.split("/").length - b.split("/").length);
  followAddress(project.first ?? nearest);
  update({ project, vocabulary });
  watchDisk().catch(showError);
}

addEventListener("keydown", onPageKey);
addEventListener("beforeunload", warnIfUnsaved);
// Render only after the URL is read, since reading it would undo an early click.
void start()
  .catch(showError)
  .then(() => createRoot(document.querySelector("#root")!).render(<App />));
