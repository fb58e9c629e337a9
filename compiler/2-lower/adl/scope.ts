import type { Named, Span } from "../../1-parse/source.js";
import type { Sources } from "../../1-parse/sources.js";
import type { Agent, Callee } from "../../3-ir/chatbot/index.js";
import { hasArg, SPECIAL_ARGS, type Arg, type Reference } from "../../3-ir/chatbot/references.js";
import { ANY, fieldIn, fieldsOf, withOrigin, type Type } from "../../3-ir/types.js";
import type { Details, Report } from "../../diagnostics/diagnostic.js";
import { didYouMean, likeliest, nearest, suggest } from "../../diagnostics/suggest.js";
import type { PromptFiles } from "../prompt-files.js";
import type { Library } from "./library.js";

/** What other agents need to know of one, which is read before any steps are. */
export interface Head extends Named {
  readonly kind: Agent["kind"];
  readonly args: Agent["args"];
  /** A mistake hides its args, so an unknown one is not reported. */
  readonly isOpen: boolean;
}

export interface Directory {
  readonly agents: ReadonlyMap<string, Head>;
  readonly library: Library;
  readonly sources: Sources;
  readonly promptFiles: PromptFiles;
  /** What `call` steps name. If that does not exist, the call is reported, and not each use of its results. */
  readonly called: ReadonlySet<string>;
  readonly report: Report;
}

/** The names that one agent can see. */
export class Scope {
  readonly report: Report;
  readonly labels = new Map<string, Span>();
  readonly subflows = new Map<string, Span>();

  constructor(
    readonly directory: Directory,
    readonly agent: Head,
  ) {
    this.report = directory.report;
  }

  /** What `arg` or `owner.arg` refers to, if anything. */
  find(written: string, span: Span): Reference | undefined {
    const { agents, library } = this.directory;
    const [owner, name] = this.split(written);
    const head = agents.get(owner);
    if (!head) {
      const record = this.recordAt(owner, span);
      const field = fieldIn(record?.declared, name)?.type;
      if (record) return field && { ...record, ...typed(field), path: [...(record.path ?? []), name] };
      const found = /^[\p{L}\p{N}_]/u.test(name) ? library.find(owner) : undefined;
      const declared =
        fieldIn(found?.resultType, name)?.type ?? (name === "result" ? found?.resultType : undefined);
      // Steps may set it to anything, and it is unset before the call, so only the origin is certain.
      return found && { kind: "arg", owner, name, type: withOrigin(ANY, declared?.origin), span };
    }
    const special = SPECIAL_ARGS.get(name);
    if (special) return { kind: special, span };
    const declared = head.args.find((arg) => arg.name === name)?.type;
    return hasArg(head, name) ? { kind: "arg", owner, name, ...typed(declared), span } : undefined;
  }

  /** The typed record that `arg`, `owner.arg` or a field of one refers to. */
  private recordAt(written: string, span: Span): Arg | undefined {
    const found = written === "" ? undefined : this.find(written, span);
    return found?.kind === "arg" && found.declared?.kind === "record" ? found : undefined;
  }

  isDeclared(written: string): boolean {
    const [owner, name] = this.split(written);
    return this.directory.agents.get(owner)?.args.some((arg) => arg.name === name) === true;
  }

  /** For a place that allows only a reference. */
  reference(written: string, span: Span): Reference {
    const found = this.find(written, span);
    if (found) return found;
    const { agents, library } = this.directory;
    const [owner, name] = this.split(written);
    const head = agents.get(owner);
    const isSubflow = !head && this.subflows.has(owner);
    const fields = head ? undefined : fieldsOf(this.recordAt(owner, span)?.declared);
    if (fields) {
      const meant = [...fields.keys()].map((field) => `${owner}.${field}`);
      this.report("arg-unknown", span, `\`${owner}\` has no field \`${name}\`.`, suggest(written, meant));
    } else if (head ? !head.isOpen : isSubflow || (library.isComplete && !this.isCalled(owner))) {
      const message =
        head || isSubflow
          ? `\`${owner}\` has no arg \`${name}\`.`
          : `There is no agent or function \`${owner}\`.`;
      this.report("arg-unknown", span, message, this.helpFor(written));
    }
    return { kind: "arg", owner, name, type: ANY, span };
  }

  /** Whether text that refers to nothing is unlikely to be meant as text. */
  isMeantAsReference(written: string): boolean {
    const [owner, name] = this.split(written);
    if (name.startsWith("_")) return true;
    if (name === written || !/^[\p{L}_]/u.test(name)) return false;
    return (
      this.directory.agents.has(owner) ||
      this.subflows.has(owner) ||
      this.recordAt(owner, this.agent.span) !== undefined ||
      this.meantBy(written) !== undefined
    );
  }

  /** The reference that this is a typo for. */
  meantBy(written: string, match: typeof likeliest = nearest): string | undefined {
    const { agents, library } = this.directory;
    const [owner, name] = this.split(written);
    const head = agents.get(owner);
    if (head) {
      const meant = match(name, [...head.args.map((arg) => arg.name), ...SPECIAL_ARGS.keys()]);
      return meant && written.slice(0, written.length - name.length) + meant;
    }
    const owners = [...agents.values()].filter((each) => hasArg(each, name)).map((each) => each.name);
    const meant = match(owner, [...owners, ...library.names]);
    return meant && `${meant}.${name}`;
  }

  /** As in the original, an agent wins a clash and then a function of the program's own. */
  callee(name: string, span: Span): Callee | undefined {
    const { agents, library } = this.directory;
    if (agents.has(name)) return { kind: "agent", name, span };
    if (this.subflows.has(name) && !library.isOwn(name)) return { kind: "subflow", name, span };
    return library.find(name) && { kind: "function", name, span };
  }

  reportCallee(name: string, span: Span): void {
    const { agents, library } = this.directory;
    if (this.labels.has(name)) {
      this.report("callee-unknown", span, `\`${name}\` is a label, and a label cannot be called.`, {
        help: `To jump to it, write \`next: ${name}\`.`,
      });
    } else if (library.isComplete) {
      this.report(
        "callee-unknown",
        span,
        `There is no agent, subflow or function \`${name}\`.`,
        library.helpFor(name, [...agents.keys(), ...this.subflows.keys()]),
      );
    }
  }

  /** How to write the arg of this name: the agent's own, or else another's. */
  argNamed(name: string): string | undefined {
    const owners = [this.agent, ...this.directory.agents.values()];
    return [name, ...owners.map((owner) => `${owner.name}.${name}`)].find((each) => this.isDeclared(each));
  }

  isCalled(name: string): boolean {
    return this.directory.called.has(name);
  }

  agentNamed({ name, span }: Named): Head | undefined {
    const { agents } = this.directory;
    const others = [...agents.keys()].filter((each) => each !== "main" && each !== this.agent.name);
    if (!agents.has(name))
      this.report("agent-unknown", span, `There is no agent \`${name}\`.`, suggest(name, others));
    return agents.get(name);
  }

  private helpFor(written: string): Details {
    const replacement = this.meantBy(written, likeliest);
    if (replacement !== undefined) return didYouMean(replacement);
    const [owner, name] = this.split(written);
    if (/^(success|error)$/.test(name)) return { help: `To test an outcome, write \`${written}\` alone.` };
    if (this.find(owner, this.agent.span))
      return { help: "A reference reaches inside an arg only if its type is a record." };
    if (!this.directory.agents.has(owner)) return {};
    const holder = [...this.directory.agents.values()].find((each) => hasArg(each, name));
    return {
      help: holder
        ? `Add it to \`args\`, or write \`${holder.name}.${name}\`. Equal names share nothing.`
        : `Add it to the \`args\` of \`${owner}\`.`,
    };
  }

  private split(written: string): [owner: string, name: string] {
    const dot = written.lastIndexOf(".");
    return dot <= 0 || this.agent.args.some(({ name }) => name === written)
      ? [this.agent.name, written]
      : [written.slice(0, dot), written.slice(dot + 1)];
  }
}

function typed(declared: Type | undefined): Pick<Arg, "type" | "declared"> {
  return { type: withOrigin(ANY, declared?.origin), declared };
}
