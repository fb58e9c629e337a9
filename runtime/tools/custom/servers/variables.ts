import { existsSync } from "node:fs";
import { entriesOf, isList, isMap, mapOf, type Value } from "../../../core/index.js";
import type { ToolboxOptions } from "../../toolbox.js";
import type { Setting } from "../definitions.js";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|(^|_)PWD?$|AUTH|CREDENTIAL/i;
/** Values such as `debug` and `8080` turn up in results by chance, and masking them would spoil those. */
const ORDINARY_VALUE = /^(.{0,7}|[a-z]{0,12}|[\d.]{0,15})$/;
const SHORTEST_SECRET = 4;

/** Fills in one server's `${NAME}`s, and takes their values out again of whatever comes back from it. */
export class Variables {
  /** The name of the variable that each secret came from. */
  private readonly secrets = new Map<string, string>();

  constructor(private readonly env: ToolboxOptions["env"]) {}

  expand(setting: Setting): string {
    const parts = setting.map((part) => {
      if (typeof part === "string") return part;
      const { name, fallback } = part;
      const value = this.env[name];
      if (value === undefined && fallback) return this.expand(fallback);
      if (value === undefined) throw new Error(`the environment variable ${name} is not set`);
      for (const secret of secretsIn(name, value)) this.secrets.set(secret, name);
      return value;
    });
    return parts.join("");
  }

  expandAll(settings: Readonly<Record<string, Setting>>): Record<string, string> {
    return Object.fromEntries(Object.entries(settings).map(([key, setting]) => [key, this.expand(setting)]));
  }

  mask(text: string): string {
    if (this.secrets.size === 0) return text;
    const longestFirst = [...this.secrets.keys()].toSorted((a, b) => b.length - a.length);
    const pattern = new RegExp(
      longestFirst.map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"),
      "g",
    );
    return text.replace(pattern, (secret) => `\${${this.secrets.get(secret)}}`);
  }

  maskValue<T extends Value>(value: T): T;
  maskValue(value: Value): Value {
    if (typeof value === "string") return this.mask(value);
    if (isList(value)) return value.map((item) => this.maskValue(item));
    if (!isMap(value)) return value;
    return mapOf(entriesOf(value).map(([key, item]) => [this.maskValue(key), this.maskValue(item)]));
  }
}

/** A setting as its author wrote it, which is safe to show. */
export function asWritten(setting: Setting): string {
  return setting.map((part) => (typeof part === "string" ? part : `\${${part.name}}`)).join("");
}

/** The forms in which a server is likely to repeat a value, or the part of it that matters. */
function secretsIn(name: string, value: string): string[] {
  if (!SECRET_NAME.test(name) && (ORDINARY_VALUE.test(value) || existsSync(value))) return [];
  const password = /:\/\/[^:/]*:([^@]+)@/.exec(value)?.[1];
  const token = /^(?:Bearer|Basic) (.+)/i.exec(value)?.[1];
  const lines = value.split(/[\r\n]+/).filter((line) => line.length >= 20);
  return [value, value.trim(), password ?? "", token ?? "", ...lines]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
}
