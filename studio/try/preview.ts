import { useEffect, useMemo, useState } from "react";
import type { Preview } from "../../toolchain/studio/try/protocol.js";
import { send } from "../api.js";
import { useStudio } from "../state/store.js";
import { modelsOf, subjectOf, type Sheet } from "./state.js";

const PAUSE_MS = 250;

export interface Previewed {
  /** The last that the server gave. It outlasts an error, so that the fields stay. */
  readonly preview?: Preview;
  readonly error?: string;
  /** Whether these are of the texts and the values on the page. */
  readonly isCurrent: boolean;
}

export function usePreview(key: string, sheet: Sheet): Previewed {
  const { run, visit, typed } = sheet;
  const [model] = modelsOf(sheet);
  // The project is read again at each change on disk, which may be of a file that is not open.
  const [files, project] = [useStudio((state) => state.files), useStudio((state) => state.project)];
  const texts = useMemo(
    () => JSON.stringify([...files.values()].map(({ editor }) => editor.state.doc.toString())),
    [files],
  );
  const asked = useMemo(() => ({ texts, run, visit, typed, model }), [texts, run, visit, typed, model]);
  const [last, setLast] = useState<Omit<Previewed, "isCurrent"> & { asked?: object }>({});

  useEffect(() => {
    let isWanted = true;
    const ask = async (): Promise<Preview> => await send("POST", "try/preview", subjectOf(key, asked.model));
    const timer = setTimeout(() => {
      ask().then(
        (preview) => isWanted && setLast({ asked, preview }),
        ({ message }: Error) => isWanted && setLast(({ preview }) => ({ asked, preview, error: message })),
      );
    }, PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, asked, project]);
  return { ...last, isCurrent: last.asked === asked };
}
