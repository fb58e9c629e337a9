import { expect, test } from "vitest";
import { checkChatbot, main } from "./support.js";

const configured = (text, name = "config.yml") => checkChatbot(main([{ bot: "Hello." }]), { [name]: text });
const fromEnv = (name) => [{ name, fallback: undefined }];

test("every key is read, and a secret only by its variable's name", () => {
  const { chatbot, report } = configured(
    `
bot_name: Ferry desk
unsafe_mode: true
orchestration: Best-of-N
llm:
  chat:
    provider: custom
    server: http://localhost:8080/v1/
    api_key: \${CHAT_KEY}
    headers: { Authorization: "Bearer \${GATE}", X-Team: boats }
    model: small
    temperature: 0
    max_tokens: "200"
    timeout: 2m
  embedding: { model: vectors }
slack: { signing_secret: "\${SLACK_SECRET}", bot_token: "" }
facebook: { secret: "\${FB_SECRET}" }
`,
    "config.yaml",
  );
  expect(report).toBe("");
  expect(chatbot.name).toBe("Ferry desk");
  expect(chatbot.settings).toEqual({
    method: "best-of-n",
    chat: {
      server: ["http://localhost:8080"],
      apiKey: fromEnv("CHAT_KEY"),
      headers: { Authorization: ["Bearer ", ...fromEnv("GATE")], "X-Team": ["boats"] },
      model: ["small"],
      temperature: 0,
      fields: { max_tokens: 200 },
      timeoutSeconds: 120,
    },
    embedding: { model: ["vectors"], headers: {} },
    slack: { signing_secret: fromEnv("SLACK_SECRET") },
    facebook: { secret: fromEnv("FB_SECRET") },
  });
});

test.for(["llm: { model: m }", "llm_config: { model: m }", "llm: { chat: { model: m } }"])(
  "%s sets the model, and no sampling key",
  (text) => expect(configured(text).chatbot.settings.chat).toEqual({ model: ["m"], headers: {}, fields: {} }),
);

test("an empty configuration is none", () => {
  expect(configured("# later\n")).toMatchObject({
    report: "",
    chatbot: { name: "project", settings: { chat: { fields: {} } } },
  });
});

test.for([
  "llm: { chat: { api_key: hunter2, modle: m } }",
  "llm: { chat: { apikey: hunter2 } }",
  "llm:\n  api_key: ${KEY:-hunter2}",
  "llm:\n  api_key: |\n    hunter2\n",
  "llm:\n  api_key: [hunter2]",
  "llm:\n  headers: { X-Api-Key: 'hunter2' }",
  "llm:\n  headers:\n    Authorization: Bearer hunter2",
  "llm:\n  server: https://me:hunter2@example.com",
  "x-shared: &key hunter2\nllm: { api_key: *key }",
  "slack:\n  incoming_webhook: https://example.com/hunter2",
  "facebook:\n  verify_token: hunter2\n  verify_token: hunter2",
  'facebook:\n  secret: "hunter2\n  other: [',
  "llm:\n\tapi_key: hunter2",
])("a written secret is an error that never shows it: %j", (text) => {
  const { codes, report, chatbot } = configured(text);
  expect(codes).toContain("secret-in-config");
  expect(report + JSON.stringify(chatbot.settings)).not.toContain("hunter2");
});

test.for([
  ["orchestration: best", "value-invalid"],
  ["page: { color: red }", "value-invalid"],
  ["page:\n  color: #2456d6", "value-invalid"],
  ["page: { url: 'javascript:alert(1)' }", "value-invalid"],
  ["orchestraton: merging", "key-unknown"],
  ["llm: { provider: custom }", "key-missing"],
  ["llm: { server: localhost }", "value-invalid"],
  ["llm: { top_p: high }", "value-invalid"],
  ["unsafe_mode: false", "key-ineffective"],
  ["unsafe_mode: false # spexc-ignore: key-ineffective"],
])("%s", ([text, ...codes]) => expect(configured(text).codes).toEqual(codes));
