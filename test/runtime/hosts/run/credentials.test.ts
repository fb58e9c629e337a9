import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Secrets } from "../../../../runtime/journal/secrets.js";
import { Clipped } from "../../../../runtime/sandbox/clipped.js";

const MADE_UP = "Qx7Lw2Xv9Tf81Kq0Zp4B";

test.for([
  ["DB_PASS", "hunter2", "hunter2"],
  ["PGPASSWORD", "correct horse battery", "correct horse battery"],
  ["GH_PAT", "0123abcd4567ef89", "0123abcd4567ef89"],
  ["STRIPE_APIKEY", "sk_made_up", "sk_made_up"],
  ["AWS_SECRET_ACCESS_KEY", `/${MADE_UP}+a/b`, `/${MADE_UP}+a/b`],
  ["MAPS_KEY", "9f8e7d6c5b4a39281706", "9f8e7d6c5b4a39281706"],
  ["CRM", MADE_UP, MADE_UP],
  ["CRM_AUTH", `Bearer ${MADE_UP}`, MADE_UP],
  ["DATABASE_URL", "postgres://app:s3cr%40t@db.invalid/shop", "s3cr@t"],
  ["REDIS_URL", "redis://:opensesame@cache.invalid:6379", "opensesame"],
  ["SENTRY_DSN", "https://9f8e7d6c5b4a39281706@errors.invalid/4", "9f8e7d6c5b4a39281706"],
  ["SLACK_WEBHOOK_URL", `https://hooks.invalid/services/T01/${MADE_UP}`, MADE_UP],
  ["FEED_URL", "https://feed.invalid/?page=2&access_token=abc123xyz", "abc123xyz"],
  ["SQL", "Server=db;Uid=app;Pwd=tr0ub4dor;", "tr0ub4dor"],
  ["ACCOUNT", '{"user": "app", "client_secret": "tr0ub4dor"}', "tr0ub4dor"],
])("the secret in %s is masked", ([name, value, secret]) => {
  expect(new Secrets({ [name]: value }).mask(`got ${secret}, twice: ${secret}`)).toBe(
    `got \${${name}}, twice: \${${name}}`,
  );
});

test.for([
  ["S3_KEY_PREFIX", "customer-archive"],
  ["S3_KEY", "reports/2026/summary.csv"],
  ["SORT_KEY", "created_at"],
  ["PARTITION_KEY", "customerAccountId"],
  ["CACHE_KEY", "homepage-banner-v2"],
  ["TOKEN_LIMIT", "128000"],
  ["MAX_TOKENS", "4096"],
  ["TOKEN_URL", "https://login.invalid/oauth/token"],
  ["TOKENIZER", "cl100k_base"],
  ["SECRET_NAME", "prod/payments/database"],
  ["AUTH_MODE", "client-credentials"],
  ["GOOGLE_APPLICATION_CREDENTIALS", "/etc/shop/account.json"],
  ["SSH_KEY", "~/.ssh/id_ed25519"],
  ["PWD", "/home/shop"],
  ["PORT", "5432"],
  ["AWS_REGION", "eu-west-1"],
  ["MODEL", "Qwen/Qwen2.5-Coder-32B-Instruct"],
  ["COMMIT", "9f8e7d6c5b4a392817069f8e7d6c5b4a39281706"],
  ["DRIVE_FOLDER_ID", MADE_UP],
  ["STRIPE_PRICE_MONTHLY", `price_${MADE_UP}`],
  ["ORDERS_SHEET", MADE_UP],
  ["DATABASE_URL", "postgres://postgres:postgres@localhost/shop"],
  ...["placeholder", "dummy", "sk-no-key-required", "EMPTY", "ollama", "not-needed", "<your-api-key>"].map(
    (dummy) => ["OPENAI_API_KEY", dummy],
  ),
])("%s=%s is left alone", ([name, value]) => {
  expect(new Secrets({ [name]: value }).mask(`see ${value}.`)).toBe(`see ${value}.`);
});

test("output that is shortened keeps no part of a secret, wherever the cuts fall", () => {
  const secrets = new Secrets({ SHOP_KEY: MADE_UP });
  for (const row of [`key=${MADE_UP}\n`, `{"key":"${MADE_UP}"},`])
    for (let size = 100; size < 100 + row.length; size += 1) {
      const { text } = new Clipped({ limit: 500, head: size, tail: size }).add(row.repeat(50));
      expect(secrets.mask(text).replace(/\$\{SHOP_KEY\}|key|\[\d+ characters left out\]|\W/g, "")).toBe("");
    }
});

test("a plain word is masked only on its own, and SPEXC_SECRETS names a secret that nothing else shows", () => {
  const secrets = new Secrets({ DB_PASS: "sunshine", DOOR: "4821", SPEXC_SECRETS: "DOOR" });
  expect(secrets.mask("sunshine sunshines 4821 148210")).toBe("${DB_PASS} sunshines ${DOOR} 148210");
});

test("a secret is masked in each usual encoding, and a mask is filled in only with what it hid", () => {
  const encodings = [
    (text) => text,
    encodeURIComponent,
    (text) => new URLSearchParams({ q: text }).toString(),
    (text) => JSON.stringify(text),
    (text) => Buffer.from(text).toString("base64"),
    (text) => Buffer.from(`user:${text}`).toString("base64"),
    (text) => Buffer.from(`a:${text}:b`).toString("base64url"),
  ];
  const tail = fc.string({ unit: fc.constantFrom(...'a/+ &"\\é!@='.split("")) });
  fc.assert(
    fc.property(tail, fc.constantFrom(...encodings), (end, encode) => {
      const secret = `${MADE_UP}${end}Z`;
      const secrets = new Secrets({ SHOP_TOKEN: secret });
      const text = `<${encode(secret)}> \${SHOP_TOKEN}`;
      const masked = secrets.mask(text, "run");
      expect(masked).toMatch(/^<.{0,8}<SHOP_TOKEN#\w{12}>.{0,6}> \$\{SHOP_TOKEN\}$/);
      expect(secrets.fill(masked, "run")).toBe(text);
      expect(() => new Secrets({ SHOP_TOKEN: "another-one" }).fill(masked, "run")).toThrow("Set SHOP_TOKEN");
    }),
    { seed: 1, numRuns: 15 },
  );
});
