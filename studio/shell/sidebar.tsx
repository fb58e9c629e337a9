import { Bot, FilePlus, Workflow } from "lucide-react";
import type { PropsWithChildren, ReactNode } from "react";
import { useShallow } from "zustand/react/shallow";
import { startDrag } from "../graph/drag.js";
import { kindChoices, moduleChoices, type Choice } from "../state/choices.js";
import { defaultTarget } from "../state/edits.js";
import { openProgram } from "../state/selection.js";
import { showError, unsavedFiles, update, useStudio } from "../state/store.js";
import { IconButton, KindIcon } from "./controls.js";
import { VariableChip } from "./variable-chip.js";

export function Sidebar(): ReactNode {
  const [project, root] = [useStudio((state) => state.project), useStudio((state) => state.root)];
  const language = useStudio((state) => state.scene?.outline.language);
  return (
    <aside className="sidebar" aria-label="Programs and palette">
      <Programs />
      {language === "workflow" && <Palette title="Steps" choices={kindChoices("step")} isGrid />}
      {language === "workflow" && <Palette title="Modules" choices={moduleChoices(project, root)} />}
      {language === "chatbot" && <Palette title="Agents" choices={kindChoices("agent")} />}
      {language === "chatbot" && <Palette title="Steps" choices={kindChoices("chat-step")} isGrid />}
      {language && <Variables />}
    </aside>
  );
}

function Section({
  title,
  action,
  children,
}: PropsWithChildren<{ title: string; action?: ReactNode }>): ReactNode {
  return (
    <section aria-label={title}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {children}
    </section>
  );
}

function FileName({ file }: { file: string }): ReactNode {
  const cut = file.lastIndexOf("/");
  return (
    <span className="file-name">
      {file.slice(cut + 1)} {cut > 0 && <small>{file.slice(0, cut)}</small>}
    </span>
  );
}

function scrollIntoView(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: "nearest" });
}

function Programs(): ReactNode {
  const [programs, root] = [useStudio((state) => state.project?.programs), useStudio((state) => state.root)];
  const unsaved = useStudio(
    useShallow((state) => unsavedFiles(state).filter((file) => !state.files.get(file)?.isPrompt)),
  );
  // An edited file stays listed, even if it has left the disk.
  const languages = new Map(programs?.map(({ file, language }) => [file, language]));
  const files = new Set([...languages.keys(), ...unsaved]);
  const create = (): void => update({ dialog: { kind: "new-file" } });
  return (
    <Section title="Programs" action={<IconButton icon={FilePlus} label="New program" onClick={create} />}>
      <div className="rows">
        {[...files].map((file) => (
          <button
            key={file}
            className="row"
            title={file}
            aria-current={file === root}
            ref={file === root ? scrollIntoView : undefined}
            onClick={() => void openProgram(file)}
          >
            {languages.get(file) === "chatbot" ? <Bot /> : <Workflow />}
            <FileName file={file} />
            {unsaved.includes(file) && <span className="dot" role="img" aria-label="unsaved" />}
          </button>
        ))}
      </div>
      {files.size === 0 && <p className="hint">None yet.</p>}
    </Section>
  );
}

type PaletteProps = Readonly<{ title: string; choices: readonly Choice[]; isGrid?: boolean }>;

function Palette({ title, choices, isGrid }: PaletteProps): ReactNode {
  const addNearSelection = (choice: Choice): void => {
    const target = defaultTarget(choice.roles);
    if (target) choice.addAt(target);
    else showError("Select an agent that has steps, or drag this to its place.");
  };
  return (
    <Section title={title}>
      <div className={isGrid ? "palette" : "rows"}>
        {choices.map((choice) => (
          <button
            key={choice.label}
            className="row"
            title={choice.about}
            draggable
            onClick={() => addNearSelection(choice)}
            onDragStart={(event) =>
              startDrag(event, {
                fits: ({ column }) => choice.roles.includes(column.lane.role),
                drop: (target) => choice.addAt(target),
              })
            }
          >
            <KindIcon kind={choice.kind} />
            <FileName file={choice.label} />
          </button>
        ))}
      </div>
      {choices.length === 0 && (
        <p className="hint">Other workflows of this folder show here, ready to be called.</p>
      )}
    </Section>
  );
}

function Variables(): ReactNode {
  const [report, shown] = [useStudio((state) => state.report), useStudio((state) => state.shown)];
  const variables = (report?.variables ?? []).filter(({ file }) => file === shown);
  return (
    <Section title="Variables">
      <div className="chips">
        {variables.map((variable) => (
          <VariableChip key={variable.key} variable={variable} />
        ))}
      </div>
      {variables.length === 0 && <p className="hint">What steps save shows here.</p>}
    </Section>
  );
}
