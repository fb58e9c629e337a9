import type { ReactNode } from "react";
import { useAction } from "./action.js";
import { Note } from "./messages.js";
import { Modal, type ModalProps } from "./modal.js";

interface FormDialogProps extends ModalProps {
  /** The words on its button. */
  readonly action: string;
  readonly isReady?: boolean;
  /** Gets the fields that are not empty, by name. */
  readonly onSubmit: (fields: Record<string, string>) => Promise<void>;
}

/** If the submission is refused, it stays open with the reason and all that was typed. */
export function FormDialog({ action, isReady = true, onSubmit, ...modal }: FormDialogProps): ReactNode {
  const { isBusy, error, attempt } = useAction();
  return (
    <Modal {...modal}>
      <form
        className="dialog-form"
        onSubmit={(event) => {
          event.preventDefault();
          const filled = [...new FormData(event.currentTarget)].flatMap(([name, value]) =>
            typeof value === "string" && value !== "" ? [[name, value]] : [],
          );
          if (isReady) attempt(() => onSubmit(Object.fromEntries(filled)).then(modal.onClose));
        }}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
          key === "Enter" && (ctrlKey || metaKey) && currentTarget.requestSubmit()
        }
      >
        <div>{modal.children}</div>
        <Note tone="error" text={error} />
        <footer>
          <button type="button" className="button" onClick={modal.onClose}>
            Cancel
          </button>
          <button className="button primary" disabled={isBusy || !isReady}>
            {action}
          </button>
        </footer>
      </form>
    </Modal>
  );
}
