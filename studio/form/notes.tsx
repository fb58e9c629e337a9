import type { ReactNode } from "react";
import type { Problem } from "../../toolchain/studio/protocol.js";
import type { Box } from "../graph/scene.js";
import { itemsUnder } from "../outline/outline.js";
import { ProblemText, SeverityIcon } from "../shell/messages.js";
import { setDraft, type Draft } from "../state/drafts.js";
import { applyFix } from "../state/fixes.js";
import { reveal } from "../state/selection.js";
import { useStudio } from "../state/store.js";

/** Under the form, where they are always in view and move no field: refused text, and the box's problems. */
export function Notes({ box }: { box: Box | undefined }): ReactNode {
  const [drafts, marks] = [useStudio((state) => state.drafts), useStudio((state) => state.marks)];
  const problems = (box && marks.get(box.item.key)?.problems) ?? [];
  return (
    <div className="notes">
      {[...drafts].map(
        ([key, draft]) => draft.refusal !== undefined && <DraftNote key={key} id={key} draft={draft} />,
      )}
      {box && problems.map((problem, index) => <ProblemNote key={index} box={box} problem={problem} />)}
    </div>
  );
}

function DraftNote({ id, draft: { file, item: key, label, text } }: { id: string; draft: Draft }): ReactNode {
  const root = useStudio(({ files }) => files.get(file)?.outline?.root);
  const item = root && itemsUnder(root).find((each) => each.key === key);
  return (
    <div className="problem-note" data-tone="warning" role="group" aria-label={`Unsaved ${label}`}>
      <SeverityIcon severity="warning" />
      <span className="finding-text">
        Not in {file} yet: <code>{label}</code>
        <pre>{text}</pre>
      </span>
      {item && (
        <button
          className="button"
          onClick={() => void reveal({ file, from: item.role === "file" ? 0 : item.from })}
        >
          Show
        </button>
      )}
      <button className="button" onClick={() => setDraft(id, undefined)}>
        Discard
      </button>
    </div>
  );
}

function ProblemNote({ box, problem }: { box: Box; problem: Problem }): ReactNode {
  const isBroken = useStudio(({ files }) => files.get(box.file)?.isBroken);
  return (
    <div className="problem-note" data-tone={problem.severity}>
      <ProblemText problem={problem} />
      {problem.replacement !== undefined && (
        <button
          className="button"
          disabled={isBroken}
          // A field that lost the focus would be written, and the button might move before it is released.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => void applyFix(box, problem)}
        >
          Fix
        </button>
      )}
    </div>
  );
}
