import { RUN_VARIABLES, unset, type Definition, type Environment } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { Variable } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { digestOf, placeholder } from "../../journal/references.js";
import type { Secrets } from "../../journal/secrets.js";
import type { Server, Setting } from "../../tools/custom/definitions.js";

const USER_IN_URL = /:\/\/[^\s/@]*:\S*@/;

export interface Sources {
  readonly runId: string;
  readonly own?: History;
  /** Its recorded values are used for variables that are unset. */
  readonly replayed?: History;
  /** No call is made, so a reference can replace a value that is unset. */
  readonly isOffline?: boolean;
}

/** The names of the variables that differ from the journal's. */
export interface Changes {
  /** The journal has their values, and the run continues with those. */
  readonly kept: readonly string[];
  /** Recorded calls are valid with their new values too. */
  readonly rotated: readonly string[];
  readonly settings: readonly string[];
}

/** The variables in the settings of a program's MCP servers. */
export function serverVariablesOf({ ownTools }: Definition): string[] {
  const { servers = [] }: { servers?: readonly Server[] } = ownTools?.() ?? {};
  return servers
    .flatMap(({ address }) =>
      address.kind === "http"
        ? [address.url, ...Object.values(address.headers)]
        : [address.command, ...address.args, ...Object.values(address.env), address.cwd ?? []],
    )
    .flatMap(namesIn);
}

function namesIn(setting: Setting): string[] {
  return setting.flatMap((part) =>
    typeof part === "string" ? [] : [part.name, ...namesIn(part.fallback ?? [])],
  );
}

/** For reading `${NAME}` outside a run. */
export function environmentOf(env: Env): Environment {
  return { optionalEnv: (name) => env[name], env: (name) => env[name] ?? unset(name) };
}

/**
 * The `${NAME}`s of a run. The journal gets a digest of each, and its value only once that is in a prompt. A resumed
 * run keeps those values, and takes the others from the environment again.
 */
export class Variables implements Environment {
  /** What this process has read, apart from the run's own variables and what is empty or unset. */
  readonly read = new Map<string, string>();
  private readonly values = new Map<string, string | undefined>();
  private readonly recorded: Map<string, Variable>;
  private readonly first: ReadonlyMap<string, Variable>;
  private readonly unwritten: Variable[] = [];
  private write = (variable: Variable): unknown => this.unwritten.push(variable);

  constructor(
    private readonly current: Env,
    private readonly secrets: Secrets,
    private readonly sources: Sources,
  ) {
    this.recorded = new Map(sources.own?.variables);
    const lines = sources.own?.entries.filter((entry) => entry.kind === "env") ?? [];
    this.first = new Map(lines.toReversed().map((line) => [line.name, line]));
  }

  /** How the environment differs from the journal. Ask before anything is read. */
  changes(): Changes {
    const { current, secrets, sources } = this;
    const differing = [...this.recorded.values()].filter(({ name, value, digest }) => {
      const now = current[name];
      if (value !== undefined) return now !== undefined && now !== this.valueOf(name);
      return now === undefined ? !sources.isOffline : this.digestOf(name, now) !== digest;
    });
    const named = (test: (variable: Variable) => boolean): string[] =>
      differing.filter(test).map(({ name }) => name);
    const isCredential = ({ name, mayChange, address }: Variable): boolean =>
      mayChange
        ? address === undefined ||
          address === this.addressOf(name, current[name] ?? "") ||
          secrets.keys.has(name)
        : secrets.isCredential(name);
    return {
      kept: named(({ value }) => value !== undefined),
      rotated: named((each) => each.value === undefined && isCredential(each)),
      settings: named((each) => each.value === undefined && !isCredential(each)),
    };
  }

  recordWith(write: (variable: Variable) => unknown): void {
    this.write = write;
    for (const variable of this.unwritten.splice(0)) write(variable);
  }

  optionalEnv(name: string): string | undefined {
    if (this.values.has(name)) return this.values.get(name);
    const value = this.valueOf(name);
    const earlier = this.recorded.get(name) ?? this.sources.replayed?.variables.get(name);
    if (value === undefined && this.sources.isOffline && earlier?.digest) {
      this.values.set(name, fingerprint(earlier));
      const { digest, mayChange, address } = earlier;
      this.record({ kind: "env", name, digest, mayChange, address });
    } else if (!value || RUN_VARIABLES.includes(name)) {
      this.values.set(name, value);
      this.record({ kind: "env", name, value: value ?? null });
    } else {
      this.values.set(name, value);
      this.read.set(name, value);
      const mayChange = (earlier?.digest ? earlier.mayChange : this.secrets.isCredential(name)) || undefined;
      const address = mayChange && this.addressOf(name, value);
      if (!this.isPublic(name))
        this.record({ kind: "env", name, digest: this.digestOf(name, value), mayChange, address });
    }
    return this.values.get(name);
  }

  env(name: string): string {
    return this.optionalEnv(name) ?? unset(name);
  }

  /** Whether the journal has the value itself. */
  isPublic(name: string): boolean {
    return Boolean(this.recorded.get(name)?.value);
  }

  publish(name: string): void {
    this.record({ ...this.recorded.get(name), kind: "env", name, value: this.read.get(name) });
  }

  /**
   * What replaces a value in the hash of a request. A call with a rotated credential is the same call, and one with
   * another setting is not, unless `asBegun`.
   */
  fingerprintOf(name: string, asBegun: boolean): string {
    const latest = this.recorded.get(name) ?? { kind: "env", name };
    const isFirst =
      asBegun || (latest.mayChange ? this.secrets.keys.has(name) : this.secrets.isCredential(name));
    const first = isFirst ? this.first.get(name) : undefined;
    return fingerprint(first?.digest ? first : latest);
  }

  /** Records the variables that only MCP servers read, so that a change is noticed. */
  watch(names: readonly string[]): void {
    for (const name of names) {
      const value = this.current[name];
      if (value && !this.values.has(name) && this.recorded.get(name)?.value === undefined)
        this.record({ kind: "env", name, digest: this.digestOf(name, value), mayChange: true });
    }
  }

  private addressOf(name: string, value: string): string | undefined {
    return USER_IN_URL.test(value) ? this.digestOf(name, value.replace(USER_IN_URL, "://")) : undefined;
  }

  private valueOf(name: string): string | undefined {
    const kept = this.recorded.get(name)?.value;
    // A key that was missing at first may be why the run stopped.
    if (kept || (kept !== undefined && !this.secrets.has(name))) return kept ?? undefined;
    return this.current[name] ?? this.sources.replayed?.variables.get(name)?.value ?? undefined;
  }

  private digestOf(name: string, value: string): string {
    return digestOf(this.sources.runId, name, value);
  }

  private record(variable: Variable): void {
    const before = this.recorded.get(variable.name);
    if (before && before.value === variable.value && before.digest === variable.digest) return;
    this.recorded.set(variable.name, variable);
    this.write(variable);
  }
}

function fingerprint({ name, digest, mayChange, address }: Variable): string {
  return placeholder(name, mayChange ? address : digest);
}
