import { File } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Attachment } from "../../toolchain/studio/runs/protocol.js";
import { PICTURE } from "../../toolchain/studio/runs/pictures.js";
import { urlOf } from "../api.js";

export function Attachments({ run, files }: { run?: string; files?: readonly Attachment[] }): ReactNode {
  if (!files) return undefined;
  return (
    <div className="attachments">
      {files.map((file, index) => (
        <AttachmentView key={`${index} ${file.id}`} run={run} file={file} />
      ))}
    </div>
  );
}

/** A picture grows to the pane's width when it is chosen. Any other file shows its name. */
function AttachmentView({
  run,
  file: { name, type, id, url },
}: {
  run?: string;
  file: Attachment;
}): ReactNode {
  const [isLarge, setLarge] = useState(false);
  const [isBroken, setBroken] = useState(false);
  const source =
    PICTURE.test(type) && !isBroken && (url ?? (id && urlOf("/api/runs/picture", { run, id, type })));
  if (!source)
    return (
      <span title={name}>
        <File /> <small>{name}</small>
      </span>
    );
  return (
    <button type="button" title={name} aria-expanded={isLarge} onClick={() => setLarge(!isLarge)}>
      <img src={source} alt={name} loading="lazy" onError={() => setBroken(true)} />
      <small aria-hidden>{name}</small>
    </button>
  );
}
