import {
  DiagnosticSeverity,
  DiagnosticTag,
  type Connection,
  type Diagnostic as Published,
} from "vscode-languageserver/node";
import type { Code } from "../../compiler/diagnostics/catalogue.js";
import { tidy, type Diagnostic } from "../../compiler/diagnostics/diagnostic.js";
import type { Session } from "./session.js";

const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  note: DiagnosticSeverity.Information,
} as const;

/** Editors fade these. */
const UNNECESSARY: readonly Code[] = [
  "argument-unused",
  "key-ineffective",
  "parameter-unused",
  "step-unreachable",
];

/** Checks the open documents one at a time, so that a request never waits for more than one check. */
export class Publisher {
  /** For each open document, what was found in the programs that it is part of. */
  private readonly found = new Map<string, readonly Diagnostic[]>();
  private readonly shown = new Map<string, string>();
  private waiting: string[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly session: Session,
  ) {}

  /** The edited document goes first. Edits that arrive together are checked once. */
  checkAgain(edited?: string): void {
    const paths = [...this.session.open.keys()];
    this.waiting = paths.toSorted((a, b) => Number(b === edited) - Number(a === edited));
    for (const path of this.found.keys()) if (!paths.includes(path)) this.found.delete(path);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.checkNext());
  }

  private checkNext(): void {
    const path = this.waiting.shift();
    if (this.waiting.length > 0) this.timer = setTimeout(() => this.checkNext());
    try {
      if (path !== undefined) this.found.set(path, this.session.workspace.diagnostics(path));
    } catch (error) {
      this.connection.console.error(
        `Checking ${path} failed: ${error instanceof Error ? error.stack : String(error)}`,
      );
    }
    if (path !== undefined) this.publish(path, this.found.get(path) ?? []);
    if (this.waiting.length > 0) return;
    // A module that is not open shows what all its open callers found in it.
    const all = tidy([...this.found.values()].flat());
    for (const other of new Set([...this.shown.keys(), ...all.map(({ span }) => span.file.path)]))
      if (!this.session.open.has(other)) this.publish(other, all);
  }

  private publish(path: string, found: readonly Diagnostic[]): void {
    const diagnostics = found
      .filter(({ span }) => span.file.path === path)
      .map((each) => published(this.session, each));
    const params = {
      uri: this.session.uriOf(path),
      version: this.session.open.get(path)?.version,
      diagnostics,
    };
    const text = JSON.stringify(params);
    if (this.shown.get(path) !== text) void this.connection.sendDiagnostics(params);
    this.shown.set(path, text);
  }
}

export function published(
  session: Session,
  { code, severity, span, message, help, related }: Diagnostic,
): Published {
  return {
    range: session.rangeOf(span),
    severity: SEVERITIES[severity],
    code,
    source: "spexc",
    message: help ? `${message}\n${help}` : message,
    tags: UNNECESSARY.includes(code) ? [DiagnosticTag.Unnecessary] : undefined,
    relatedInformation: related?.map((label) => ({
      location: session.locationOf(label.span),
      message: label.message,
    })),
  };
}
