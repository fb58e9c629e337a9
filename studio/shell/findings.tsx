import { CircleCheck, Variable as VariableIcon, X } from "lucide-react";
import type { ReactNode } from "react";
import { counted } from "../../runtime/hosts/figures.js";
import type { Place, Problem, Variable } from "../../toolchain/studio/protocol.js";
import { itemAt } from "../outline/outline.js";
import { reveal } from "../state/selection.js";
import { selectedVariable, studio, update, useStudio } from "../state/store.js";
import { Badge, IconButton } from "./controls.js";
import { ProblemText, SEVERITIES, SeverityIcon } from "./messages.js";

/** Under the graph: where the selected variable is set and read, or else the program's problems. */
export function Findings(): ReactNode {
  const [variable, problems] = [useStudio(selectedVariable), useStudio((state) => state.report?.problems)];
  return variable ? <Mentions variable={variable} /> : <Problems problems={problems} />;
}

function Problems({ problems }: { problems: readonly Problem[] | undefined }): ReactNode {
  const having = (severity: string): Problem[] =>
    problems?.filter((each) => each.severity === severity) ?? [];
  return (
    <section className="findings" aria-label="Problems">
      <header role="status">
        {!problems && "Checking…"}
        {problems?.length === 0 && (
          <span>
            <CircleCheck data-tone="done" />
            No problems
          </span>
        )}
        {SEVERITIES.filter((severity) => having(severity).length > 0).map((severity) => (
          <span key={severity}>
            <SeverityIcon severity={severity} />
            {counted(having(severity).length, severity)}
          </span>
        ))}
      </header>
      <div className="rows">
        {SEVERITIES.flatMap(having).map((problem, index) => (
          <Finding key={index} place={problem}>
            <ProblemText problem={problem} />
          </Finding>
        ))}
      </div>
    </section>
  );
}

function Mentions({ variable: { label: name, type, mentions } }: { variable: Variable }): ReactNode {
  const stepAt = ({ file, from }: Place): string => {
    const outline = studio().files.get(file)?.outline;
    const item = outline && itemAt(outline.root, from);
    if (!item) return "a caller";
    return item.role === "file" ? "the top of the file" : `${item.kind} ${item.title || item.detail}`;
  };
  return (
    <section className="findings" aria-label={`Where ${name} is set and read`}>
      <header>
        <span>
          <VariableIcon />
          <code>{name}</code>
        </span>
        <span className="soft finding-text">{type}</span>
        <IconButton
          icon={X}
          label="Stop showing the variable"
          onClick={() => update({ variable: undefined })}
        />
      </header>
      <div className="rows">
        {mentions.map((mention, index) => (
          <Finding key={index} place={mention}>
            <Badge tone={mention.role}>{mention.role === "sets" ? "set" : "read"}</Badge>
            <span className="finding-text">{stepAt(mention)}</span>
          </Finding>
        ))}
      </div>
    </section>
  );
}

function Finding({ place, children }: { place: Place; children: ReactNode }): ReactNode {
  const root = useStudio((state) => state.root);
  return (
    <button className="row" onClick={() => void reveal(place)}>
      {children}
      <small>{place.file === root ? `line ${place.line}` : `${place.file}:${place.line}`}</small>
    </button>
  );
}
