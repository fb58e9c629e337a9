import { ReactFlowProvider } from "@xyflow/react";
import { FilePlus, FileWarning, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { useShallow } from "zustand/react/shallow";
import { Inspector } from "../form/inspector.js";
import { EditorGraph } from "../graph/editor-graph.js";
import { update, useStudio } from "../state/store.js";
import { TextPane } from "../text/text-pane.js";
import { TryPane } from "../try/index.js";
import { useIsTrying } from "../try/state.js";
import { Empty } from "./controls.js";
import { Findings } from "./findings.js";
import { Banner } from "./messages.js";
import { Sidebar } from "./sidebar.js";
import { Split } from "./splitter.js";

export function EditorView(): ReactNode {
  const [root, failure] = [useStudio((state) => state.root), useStudio((state) => state.failure)];
  const hasProject = useStudio((state) => state.project !== undefined);
  const create = (
    <button className="button primary" onClick={() => update({ dialog: { kind: "new-file" } })}>
      <FilePlus /> New program
    </button>
  );
  return (
    <main className="editor">
      <Sidebar />
      {failure !== undefined ? (
        <Empty icon={FileWarning} title="This file cannot be opened">
          {failure}
        </Empty>
      ) : root === undefined ? (
        hasProject && (
          <Empty icon={Workflow} title="No program is open" action={create}>
            The studio shows the workflows and chatbots of the folder that it was started in. Start with a new
            one, and add steps from the palette.
          </Empty>
        )
      ) : (
        <Split label="Width of the graph" direction="across" share={59}>
          <GraphPane root={root} />
          <Split label="Height of the form" direction="down" share={60}>
            <Inspector />
            <TextPane />
          </Split>
        </Split>
      )}
    </main>
  );
}

function GraphPane({ root }: { root: string }): ReactNode {
  const scene = useStudio((state) => state.scene);
  const isBroken = useStudio(({ files, shown = root }) => files.get(shown)?.isBroken === true);
  const isTrying = useIsTrying();
  const conflicts = useStudio(
    useShallow(({ files }) => [...files.keys()].filter((file) => files.get(file)?.onDisk !== undefined)),
  );
  return (
    <section className="graph-pane" aria-label="Graph">
      {conflicts.map((file) => (
        <ConflictBanner key={file} file={file} />
      ))}
      {isTrying ? (
        <TryPane />
      ) : (
        <div className="graph-holder" data-stale={isBroken}>
          <ReactFlowProvider key={root}>{scene && <EditorGraph scene={scene} />}</ReactFlowProvider>
          {scene && isBroken && (
            <p className="stale" role="status">
              The YAML is unfinished. This is its last good graph.
            </p>
          )}
          {!scene && isBroken && (
            <Empty icon={Workflow} title="Nothing to draw yet">
              The graph appears once the text is a well-formed program. Its errors are listed below.
            </Empty>
          )}
        </div>
      )}
      <Findings />
    </section>
  );
}

function ConflictBanner({ file }: { file: string }): ReactNode {
  const onDisk = useStudio(({ files }) => files.get(file)?.onDisk);
  const change = onDisk ? "has changed on disk, and differs from what is here" : "is no longer on disk";
  return (
    <Banner tone="warning" text={`${file} ${change}.`}>
      <button className="button" onClick={() => update({ dialog: { kind: "conflict", file } })}>
        {onDisk ? "Compare" : "Decide"}
      </button>
    </Banner>
  );
}
