import { createRoot } from "react-dom/client";
import type { Project, Vocabulary } from "../toolchain/studio/protocol.js";
import { get } from "./api.js";
import { followAddress } from "./shell/address.js";
import { App } from "./shell/app.js";
import { onPageKey, warnOfUnsaved } from "./shell/page-keys.js";
import { watchDisk } from "./state/disk.js";
import { complain, update } from "./state/store.js";

async function start(): Promise<void> {
  const [project, vocabulary] = await Promise.all([get<Project>("project"), get<Vocabulary>("vocabulary")]);
  // A program near the top of the folder is the least likely to be a module.
  const [nearest] = project.programs
    .map(({ file }) => file)
    .toSorted((a, b) => a.split("/").length - b.split("/").length);
  followAddress(project.first ?? nearest);
  update({ project, vocabulary });
  watchDisk().catch(complain);
}

addEventListener("keydown", onPageKey);
addEventListener("beforeunload", warnOfUnsaved);
// The page comes once the address has been read, which would otherwise undo a first click.
void start()
  .catch(complain)
  .then(() => createRoot(document.querySelector("#root")!).render(<App />));
