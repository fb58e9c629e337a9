import { structuredPatch } from "diff";
import type { ReactNode } from "react";
import { plainText } from "../../toolchain/yaml-edit/line-endings.js";
import { merged } from "../edit/merge.js";
import { Modal } from "../shell/modal.js";
import { discard, mergeFromDisk, overwrite, takeFromDisk } from "../state/disk.js";
import { textOf } from "../state/files.js";
import { closeDialog, useStudio } from "../state/store.js";

export function Conflict({ file }: { file: string }): ReactNode {
  const open = useStudio((state) => state.files.get(file)!);
  const { onDisk } = open;
  if (onDisk === undefined)
    return (
      <Modal title={`${file} is as it was`} onClose={closeDialog}>
        <p>The change on disk has been undone.</p>
      </Modal>
    );
  const hunks = onDisk ? structuredPatch("", "", plainText(onDisk.text), textOf(open)).hunks : [];
  const both = onDisk ? merged(plainText(open.saved.text), textOf(open), plainText(onDisk.text)) : undefined;
  const settle = (how: () => unknown) => (): void => {
    closeDialog();
    how();
  };
  return (
    <Modal
      title={`${file} ${onDisk ? "has changed on disk" : "is no longer on disk"}`}
      isWide={hunks.length > 0}
      onClose={closeDialog}
    >
      {onDisk ? (
        <p>
          Saving would remove the lines marked <del>−</del> from the disk, and add those marked <ins>+</ins>.
        </p>
      ) : (
        <p>It was deleted or moved. Its text is still here, and can be written back.</p>
      )}
      {hunks.length > 0 && (
        <pre className="diff" tabIndex={0}>
          {hunks
            .flatMap(({ oldStart, lines }) => [`@ line ${oldStart}`, ...lines])
            .map((line, index) => (
              <div key={index} data-sign={line[0]}>
                {line}
              </div>
            ))}
        </pre>
      )}
      <footer>
        <button className="button" onClick={closeDialog}>
          Decide later
        </button>
        <button
          className="button"
          onClick={settle(() => (onDisk ? takeFromDisk(file, onDisk) : discard(file)))}
        >
          {onDisk ? "Take the disk’s" : "Discard it"}
        </button>
        <button
          className={onDisk ? "button" : "button primary"}
          onClick={settle(() => overwrite(file, onDisk))}
        >
          {onDisk ? "Overwrite with mine" : "Write it back"}
        </button>
        {onDisk && both !== undefined && (
          <button className="button primary" onClick={settle(() => mergeFromDisk(file, onDisk, both))}>
            Keep both changes
          </button>
        )}
      </footer>
    </Modal>
  );
}
