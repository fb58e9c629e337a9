import type { Range } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { useEffect, useRef, type ReactNode } from "react";
import { Tabs } from "../shell/tabs.js";
import { selectedBox, selectedVariable, update, useStudio } from "../state/store.js";
import { setHighlights } from "./editor.js";
import { TypeScriptView } from "./typescript-view.js";

const SELECTED_LINE = Decoration.line({ class: "cm-selected-step" });

export function TextPane(): ReactNode {
  const [shown = "", pane] = [useStudio((state) => state.shown), useStudio((state) => state.pane)];
  const editor = useStudio(({ files }) => files.get(shown)?.editor);
  return (
    <section className="pane text-pane" aria-label="Text">
      <header className="pane-header">
        <Tabs
          label="Text"
          tabs={{ yaml: "YAML", typescript: "TypeScript" }}
          current={pane}
          onChange={(next) => update({ pane: next })}
        />
        <span className="pane-note">{shown}</span>
      </header>
      {editor && pane === "yaml" && <YamlView file={shown} editor={editor} />}
      {editor && pane === "typescript" && <TypeScriptView key={shown} file={shown} />}
    </section>
  );
}

function YamlView({ file, editor }: { file: string; editor: EditorView }): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const [box, variable] = [useStudio(selectedBox), useStudio(selectedVariable)];
  const isCurrent = useStudio(({ files }) => files.get(file)?.since === undefined);

  useEffect(() => {
    holder.current?.replaceChildren(editor.dom);
    editor.dispatch({
      effects: EditorView.scrollIntoView(editor.state.selection.main.head, { y: "start", yMargin: 24 }),
    });
  }, [editor]);

  useEffect(() => {
    if (!isCurrent) return;
    const { doc } = editor.state;
    const marks: Range<Decoration>[] = (variable?.mentions ?? [])
      .filter(({ file: own, from, to }) => own === file && doc.sliceString(from, to) === variable?.name)
      .map(({ from, to, role }) =>
        Decoration.mark({ class: "cm-mention", attributes: { "data-tone": role } }).range(from, to),
      );
    if (box?.file === file && box.item.role !== "file" && box.item.to <= doc.length) {
      for (let line = doc.lineAt(box.item.from).number; line <= doc.lineAt(box.item.to).number; line += 1)
        marks.push(SELECTED_LINE.range(doc.line(line).from));
    }
    editor.dispatch({ effects: setHighlights.of(Decoration.set(marks, true)) });
  }, [editor, file, box, variable, isCurrent]);

  return <div className="code" ref={holder} />;
}
