import { X } from "lucide-react";
import { useLayoutEffect, useRef, type MouseEvent, type ReactNode } from "react";
import { IconButton } from "./controls.js";

export interface ModalProps {
  readonly title: string;
  readonly isWide?: boolean;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** The browser's own dialog, which holds the focus, closes on Escape, and restores the focus. */
export function Modal({ title, isWide, onClose, children }: ModalProps): ReactNode {
  const holder = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = holder.current!;
    dialog.showModal();
    dialog.querySelector("input")?.focus();
    return () => dialog.close();
  }, []);
  return (
    <dialog
      ref={holder}
      aria-label={title}
      data-wide={isWide}
      onCancel={onClose}
      onMouseDown={(event) => isOnBackdrop(event) && onClose()}
    >
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

/** A click in the dialog's own margins has the same target, and must not discard what was typed. */
function isOnBackdrop({ target, currentTarget, clientX, clientY }: MouseEvent): boolean {
  const { left, right, top, bottom } = currentTarget.getBoundingClientRect();
  return target === currentTarget && (clientX < left || clientX > right || clientY < top || clientY > bottom);
}
