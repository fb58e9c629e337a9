import { CircleAlert, CircleCheck, Keyboard, Moon, Redo2, Sun, Undo2 } from "lucide-react";
import { useEffect, useState, useSyncExternalStore, type ReactNode } from "react";
import { urlOf } from "../api.js";
import { Dialogs } from "../dialogs/index.js";
import { RunsView } from "../runs/index.js";
import { saveAll } from "../state/disk.js";
import { undoOrRedo } from "../state/history.js";
import { unsavedFiles, update, useStudio } from "../state/store.js";
import { IconButton } from "./controls.js";
import { EditorView } from "./editor-view.js";
import { Banner, Prose } from "./messages.js";
import { Tabs } from "./tabs.js";

const NOTICE_MS = { news: 2500, error: 8000 } as const;

export function App(): ReactNode {
  const [view, outage] = [useStudio((state) => state.view), useStudio((state) => state.outage)];
  return (
    <>
      <TopBar />
      {outage && (
        <Banner tone="warning" text={`${outage} Copy any unsaved text before you close this page.`} />
      )}
      {view === "editor" ? <EditorView /> : <RunsView />}
      <Dialogs />
      <Notice />
    </>
  );
}

function TopBar(): ReactNode {
  const [view, root] = [useStudio((state) => state.view), useStudio((state) => state.root)];
  const folder = useStudio((state) => state.project?.name);
  const isDirty = useStudio((state) => unsavedFiles(state).length > 0);
  const canUndo = useStudio(({ history }) => history.undo.length > 0);
  const canRedo = useStudio(({ history }) => history.redo.length > 0);
  return (
    <header className="top-bar">
      <title>{`${isDirty ? "• " : ""}${root ?? folder ?? ""} – spexc studio`}</title>
      <h1>
        <img src={urlOf("/icon.svg")} alt="" /> spexc <span>studio</span>
      </h1>
      <Tabs
        label="View"
        tabs={{ editor: "Editor", runs: "Runs" }}
        current={view}
        onChange={(next) => update({ view: next })}
      />
      <p className="trail">
        {folder}{" "}
        {view === "editor" && root !== undefined && (
          <>
            / <strong>{root}</strong>
          </>
        )}
      </p>
      {view === "editor" && (
        <>
          <IconButton icon={Undo2} label="Undo" disabled={!canUndo} onClick={() => undoOrRedo("undo")} />
          <IconButton icon={Redo2} label="Redo" disabled={!canRedo} onClick={() => undoOrRedo("redo")} />
        </>
      )}
      <IconButton
        icon={Keyboard}
        label="Keyboard shortcuts"
        onClick={() => update({ dialog: { kind: "help" } })}
      />
      <ThemeButton />
      <button className={isDirty ? "button primary save" : "button save"} onClick={() => void saveAll()}>
        {isDirty ? "Save" : "Saved"}
      </button>
    </header>
  );
}

const SYSTEM_DARK = matchMedia("(prefers-color-scheme: dark)");

function onSystemTheme(listener: () => void): () => void {
  SYSTEM_DARK.addEventListener("change", listener);
  return () => SYSTEM_DARK.removeEventListener("change", listener);
}

/** The theme is the system's until the user picks one. */
function ThemeButton(): ReactNode {
  const [picked, setPicked] = useState(localStorage.getItem("theme"));
  const isSystemDark = useSyncExternalStore(onSystemTheme, () => SYSTEM_DARK.matches);
  const isDark = picked === null ? isSystemDark : picked === "dark";
  useEffect(() => {
    if (picked === null) return;
    document.documentElement.style.colorScheme = picked;
    localStorage.setItem("theme", picked);
  }, [picked]);
  const other = isDark ? "light" : "dark";
  return (
    <IconButton
      icon={isDark ? Sun : Moon}
      label={`Use the ${other} theme`}
      onClick={() => setPicked(other)}
    />
  );
}

function Notice(): ReactNode {
  const notice = useStudio((state) => state.notice);
  useEffect(() => {
    const timer =
      notice && setTimeout(() => update({ notice: undefined }), NOTICE_MS[notice.isError ? "error" : "news"]);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div className="notice" aria-live="polite">
      {notice && (
        <p>
          {notice.isError ? <CircleAlert data-tone="error" /> : <CircleCheck data-tone="done" />}
          <span>
            <Prose text={notice.text} />
          </span>
        </p>
      )}
    </div>
  );
}
