/**
 * Which environment variables hold secrets. A false positive corrupts a tool's result, and a false negative leaks a
 * secret.
 */

import { existsSync } from "node:fs";

/** The name says that the value is a secret, however it looks. */
const CREDENTIAL =
  /(?:PASS(?:WORD|WD|PHRASE|CODE)|SECRET|TOKEN|APIKEY|(?:API|ACCESS|PRIVATE|MASTER|SIGNING|ENCRYPTION|LICENSE|SUBSCRIPTION)_KEYS?|AUTHORIZATION|CREDENTIALS?|COOKIE|(?:^|_)(?:PASS|PW|PAT|PIN)|_PWD)\d*(?:_|$)/;
/** The name suggests a secret, but is not enough alone, as `SORT_KEY` shows. */
const PERHAPS_CREDENTIAL = /(?:KEYS?|AUTH|SALT|DSN|WEBHOOK|HOOK|BEARER|JWT|SIGNATURE|SESSION)\d*(?:_|$)/;
/** The name says that the value is about a secret, or about something else. */
const SETTING =
  /_(?:PREFIX|SUFFIX|PATH|FILE|FILENAME|DIR|FOLDER|NAME|IDS?|USER|USERNAME|URL|URI|ENDPOINT|HOST|DOMAIN|PORT|REGION|BUCKET|MODEL|TYPE|MODE|METHOD|FORMAT|ALGORITHM|HEADER|FIELD|COLUMN|SCOPES?|ISSUER|AUDIENCE|PROVIDER|BACKEND|STORE|POLICY|VERSION|SHA|HASH|DIGEST|ARN|LIMIT|BUDGET|COUNT|SIZE|LENGTH|RATE|THRESHOLD|TTL|TIMEOUT|EXPIRY|SECONDS|MINUTES|DAYS|ENABLED|REQUIRED|SOCK)$|^(?:MAX|MIN|USE|ENABLE|SKIP)_|PUBLIC|PUBLISHABLE/;
/** With no word for a credential beside it, such a name is that of a service's id, which looks as random as a key. */
const RESOURCE =
  /(?:^|_)(?:IDS?|SID|PRICE|PRODUCT|PLAN|ACCOUNT|CUSTOMER|ORG|ORGANIZATION|PROJECT|TEAM|ASSISTANT|CHANNEL|PLAYLIST|CALENDAR|(?:SPREAD)?SHEET|DOC|DOCUMENT|FOLDER|TABLE|TEMPLATE|ADDRESS)(?:_|$)/;

/** What people write where a key is required and none is checked, and the default passwords of local services. */
const DUMMY_WORD =
  /^(?:sk|no|not|n|a|na|my|your|the|any|anything|some|is|here|api|key|apikey|token|secret|pass|password|required|needed|used|unused|set|unset|none|null|nil|empty|true|false|yes|on|off|placeholder|dummy|fake|mock|stub|test|testing|example|sample|demo|dev|default|local|change|me|changeme|replace|todo|foo|bar|x+|\*+|0+|1234?5?|ollama|lm|studio|lmstudio|llama|cpp|vllm|openai|admin|root|guest|user|postgres|mysql|redis|mongo|minio|minioadmin|)$/i;
/** A part of a name such as `acme/website` or `eu-west-1`, as opposed to something generated. */
const WORD = /^(?:.{0,6}|\p{Ll}{0,14}(?:\p{Lu}\p{Ll}{1,14})*\d{0,4}|\p{Lu}{1,14}\d{0,4}|\d{1,10})$/u;
const KNOWN_KEY =
  /^(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|AIza|eyJ[\w-]+\.)[\w.-]{16}|PRIVATE KEY/;
const MIN_LENGTH = 4;

/** In upper case, with `_` between its words. */
function normalised(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W+/g, "_")
    .toUpperCase();
}

/** Whether the name of a variable, a header or a flag is that of a credential. Its value may still be a dummy. */
export function namesCredential(name: string): boolean {
  const words = normalised(name);
  return CREDENTIAL.test(words) && !SETTING.test(words);
}

/**
 * The secret parts of a variable's value: none, all of it, or such as the password in a URL. `isCredential` says that
 * the program uses it as one.
 */
export function secretsIn(name: string, written: string, isCredential: boolean): string[] {
  const value = written.trim();
  if (value.length < MIN_LENGTH) return [];
  const words = normalised(name);
  const isNamed = isCredential || namesCredential(name);
  const isHinted = isNamed || PERHAPS_CREDENTIAL.test(words);
  const inner = [...secretsInUrls(value, isHinted), ...labelledSecretsIn(value)];
  const isWhole =
    (!/^[\w+.-]+:\/\//.test(value) || (isCredential && inner.length === 0)) &&
    (KNOWN_KEY.test(value) ||
      isNamed ||
      (!SETTING.test(words) &&
        (isHinted ? looksGenerated(value) : looksRandom(value) && !RESOURCE.test(words)))) &&
    !isPath(value);
  const whole = isWhole
    ? [value.replace(/^(?:Bearer|Basic|Token) +/i, ""), ...value.split(/[\r\n,]+/).filter(looksRandom)]
    : [];
  return [...whole, ...inner].filter((secret) => secret.length >= MIN_LENGTH && !isDummy(secret));
}

/** A password, a token in place of the user, and the part of a webhook's path that nobody can guess. */
function secretsInUrls(value: string, isHinted: boolean): string[] {
  const [, user = "", password, host = "", path = ""] =
    /:\/\/(?:([^\s:/@]*)(?::([^\s]*))?@)?([^\s/?]*)([^\s?]*)/.exec(value) ?? [];
  const isWebhook = isHinted || /hook/i.test(host + path);
  return [
    ...(password ? [password, decoded(password)] : []),
    ...[user].filter(looksGenerated),
    ...(isWebhook ? path.split("/").filter((part) => part.length >= 16 && looksGenerated(part)) : []),
  ];
}

/** In a query, a connection string, a list of headers or JSON: `token=...`, `Password=...;`, `"api_key": "..."`. */
function labelledSecretsIn(value: string): string[] {
  const pairs = value.matchAll(
    /(?<![\w-])([\w-]{2,40})(?:=(?:Bearer |Basic )?([^\s&;,"']+)|": *"(?:Bearer |Basic )?((?:[^"\\]|\\.)+))/g,
  );
  return [...pairs].flatMap(([, label = "", bare, quoted]) => {
    const text = bare ?? quoted ?? "";
    const isSecret =
      namesCredential(label) || /^pwd$/i.test(label) || (/(?:key|sig)$/i.test(label) && looksGenerated(text));
    return isSecret && !isPath(text) ? [text, decoded(text), ...text.split("\\n").filter(looksRandom)] : [];
  });
}

function isDummy(value: string): boolean {
  return value.split(/[\s_./<>[\]-]/).every((word) => DUMMY_WORD.test(word));
}

/** A key in base64 may start with a slash too. */
function isPath(value: string): boolean {
  if (/^(?:~|\.\.?)\/|^[A-Z]:\\/.test(value)) return true;
  return (
    value.startsWith("/") && (/\.\w{2,4}$|\/\./.test(value) || !looksGenerated(value) || existsSync(value))
  );
}

function looksGenerated(value: string): boolean {
  return !value.split(/[\s./\\:_=,-]/).every((part) => WORD.test(part));
}

/** Whether the value alone is clearly a secret. A commit's hash, a UUID and a model's name are not. */
function looksRandom(value: string): boolean {
  const hasMixedRun = (value.match(/[A-Za-z\d]{16,}/g) ?? []).some(
    (run) => /\d/.test(run) && /[a-z]/.test(run) && /[A-Z]/.test(run) && !WORD.test(run),
  );
  return hasMixedRun && /^[\w+/=.-]+$/.test(value);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
