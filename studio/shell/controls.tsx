/** Stateless components that all views share. */

import { Plus, type LucideIcon } from "lucide-react";
import type { ComponentProps, PropsWithChildren, ReactNode } from "react";
import { colorOf, type Kind } from "../outline/kinds.js";

type IconButtonProps = ComponentProps<"button"> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, ...rest }: IconButtonProps): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function AddChip({
  label,
  children,
  ...rest
}: ComponentProps<"button"> & { label: string }): ReactNode {
  return (
    <button type="button" className="chip add" aria-label={label} {...rest}>
      <Plus />
      {children}
    </button>
  );
}

export function KindIcon({ kind: { icon: Icon, family } }: { kind: Kind }): ReactNode {
  return (
    <span className="kind-icon" style={colorOf(family)}>
      <Icon />
    </span>
  );
}

export function Badge({ tone, ...rest }: ComponentProps<"span"> & { tone: string }): ReactNode {
  return <span className="badge" data-tone={tone} {...rest} />;
}

export function Options({ values }: { values: readonly string[] }): ReactNode {
  return values.map((value) => <option key={value}>{value}</option>);
}

type EntryProps = PropsWithChildren<{ label: ReactNode; hint?: string }>;

/** A labelled field of a dialog. */
export function Entry({ label, hint, children }: EntryProps): ReactNode {
  return (
    <label className="entry">
      <span>
        {label} {hint && <small>{hint}</small>}
      </span>
      {children}
    </label>
  );
}

type EmptyProps = PropsWithChildren<{ icon: LucideIcon; title: string; action?: ReactNode }>;

/** Says why there is nothing to see, and what to do about it. */
export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}
