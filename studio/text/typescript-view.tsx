import { FileCode } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import type { EmittedFile } from "../../toolchain/studio/protocol.js";
import { send } from "../api.js";
import { Empty } from "../shell/controls.js";
import { texts } from "../state/files.js";
import { showError, useStudio } from "../state/store.js";
import { typeScriptViewer } from "./editor.js";

/** What `spexc build` would write for the text as it stands. */
export function TypeScriptView({ file }: { file: string }): ReactNode {
  const [root, report] = [useStudio((state) => state.root), useStudio((state) => state.report)];
  const [emitted, setEmitted] = useState<readonly EmittedFile[]>();

  useEffect(() => {
    let isWanted = true;
    if (root !== undefined && report)
      send<EmittedFile[]>("POST", "typescript", texts(root)).then(
        (files) => isWanted && setEmitted(files),
        showError,
      );
    return () => void (isWanted = false);
  }, [root, report]);

  const module = emitted?.find(({ source }) => source === file);
  if (module) return <Viewer text={module.text} />;
  return emitted && report?.problems.some(({ severity }) => severity === "error") ? (
    <Empty icon={FileCode} title="No TypeScript yet">
      A program is compiled once it has no errors. They are listed under the graph.
    </Empty>
  ) : (
    <Empty icon={FileCode} title={emitted ? "This file compiles to no TypeScript" : "Compiling…"} />
  );
}

function Viewer({ text }: { text: string }): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const scrolled = useRef(0);
  useEffect(() => {
    const view = typeScriptViewer(text, holder.current!);
    view.scrollDOM.scrollTop = scrolled.current;
    return () => {
      scrolled.current = view.scrollDOM.scrollTop;
      view.destroy();
    };
  }, [text]);
  return <div className="code" ref={holder} />;
}
