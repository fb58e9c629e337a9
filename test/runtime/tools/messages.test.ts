import { describe, expect, test } from "vitest";
import { project, workflow } from "../../support/project.js";
import { NO_SERVICES, services, site, THROTTLED } from "../../support/services.js";

const TOKEN = "token-of-the-test";

describe.concurrent("Slack", () => {
  async function slack(context, token = TOKEN) {
    const thread = [0, 1, 2, 3, 4].map((n) => ({ ts: `1.${n}`, user: "U1", text: `a &amp;lt; ${n}` }));
    const reactions = new Set();
    const methods = {
      "/chat.postMessage": ({ channel }) =>
        channel === "C1" ? { ok: true, channel, ts: "2.0" } : { ok: false, error: "channel_not_found" },
      "/reactions.add": ({ name }) =>
        reactions.has(name) ? { ok: false, error: "already_reacted" } : { ok: Boolean(reactions.add(name)) },
      "/conversations.replies"({ cursor = "1" }) {
        const next = Number(cursor) + 2;
        const messages = [thread[0], ...thread.slice(Number(cursor), next)];
        return {
          ok: true,
          messages,
          response_metadata: { next_cursor: next < thread.length ? String(next) : "" },
        };
      },
    };
    const server = await site(context, ({ path, headers, json, query }) => ({
      json:
        headers.authorization === `Bearer ${TOKEN}`
          ? methods[path](json ?? query)
          : { ok: false, error: "invalid_auth" },
    }));
    return { server, ...services(context, { SLACK_API_URL: server.url, SLACK_BOT_TOKEN: token }) };
  }

  test("a message stays text, and alerts no whole channel", async (context) => {
    const { value, server } = await slack(context);
    const text = "<!channel> a < b & <@U1>";
    expect(await value("slack_send_message", { channel: "C1", text })).toEqual({
      ts: "2.0",
      channel: "C1",
      message: text,
    });
    await value("slack_reply", { channel: "C1", thread_ts: "1.0", text: "Yes" });
    expect(server.requests.map(({ json }) => json)).toEqual([
      { channel: "C1", text: "&lt;!channel&gt; a &lt; b &amp; <@U1>" },
      { channel: "C1", thread_ts: "1.0", text: "Yes" },
    ]);
  });

  test("a refusal with status 200 is an error", async (context) => {
    expect(await (await slack(context)).error("slack_send_message", { channel: "C2", text: "x" })).toMatch(
      /channel_not_found/,
    );
    expect(
      await (await slack(context, "other")).error("slack_get_thread", { channel: "C1", thread_ts: "1.0" }),
    ).toMatch(/invalid_auth/);
  });

  test("a second reaction is a note", async (context) => {
    const { value } = await slack(context);
    const react = (emoji) => value("slack_add_reaction", { channel: "C1", timestamp: "1.0", emoji });
    expect([await react(":eyes:"), await react("eyes")]).toEqual([{}, { note: expect.any(String) }]);
  });

  test.for([
    [100, 5, false],
    [4, 4, true],
    [3, 3, true],
  ])("a thread is read across pages up to %i", async ([limit, count, has_more], context) => {
    const thread = await (
      await slack(context)
    ).value("slack_get_thread", { channel: "C1", thread_ts: "1.0", limit });
    const lines = [0, 1, 2, 3, 4].slice(0, count).map((n) => `U1: a &lt; ${n}`);
    expect(thread).toMatchObject({ conversation: lines.join("\n"), has_more });
  });
});

describe.concurrent("Discord", () => {
  async function discord(context, first = []) {
    const server = await site(context, ({ method, path, headers, query: { limit, before = 131 } }) => {
      if (first.length > 0) return first.pop();
      if (headers.authorization !== `Bot ${TOKEN}` || !headers["user-agent"].startsWith("DiscordBot ("))
        return { status: 401 };
      if (!path.startsWith("/channels/1/messages"))
        return { status: 404, json: { message: "Unknown Channel", code: 10003 } };
      if (method === "PUT") return { status: 204 };
      if (method === "POST") return { json: { id: "200", channel_id: "1", type: 0 } };
      if (limit > 100) return { status: 400, json: { message: "Invalid Form Body", code: 50035 } };
      const ids = Array.from({ length: Math.min(limit, before - 1) }, (_, index) =>
        String(before - 1 - index),
      );
      return {
        json: ids.map((id) => ({
          id,
          author: { username: "user" },
          content: `m${id}`,
          timestamp: "2026-01-01T00:00:00Z",
        })),
      };
    });
    return { server, ...services(context, { DISCORD_API_URL: server.url, DISCORD_BOT_TOKEN: TOKEN }) };
  }

  test("posting, answering and reacting", async (context) => {
    const { value, server } = await discord(context, [THROTTLED]);
    expect(await value("discord_send_message", { channel_id: "1", text: "@everyone" })).toEqual({
      id: "200",
      channel_id: "1",
    });
    await value("discord_reply", { channel_id: "1", message_id: "7", text: "Yes" });
    await value("discord_add_reaction", { channel_id: "1", message_id: "7", emoji: "👍" });
    expect(server.requests.slice(1)).toMatchObject([
      { json: { content: "@everyone", allowed_mentions: { parse: ["users"] } } },
      { json: { content: "Yes", message_reference: { message_id: "7" } } },
      { method: "PUT", path: "/channels/1/messages/7/reactions/%F0%9F%91%8D/@me" },
    ]);
  });

  test("a post that may have arrived is not sent again, and a bad one is not sent at all", async (context) => {
    const { error, server } = await discord(context, [{ status: 502, body: "Bad gateway" }]);
    expect(await error("discord_send_message", { channel_id: "1", text: "x" })).toMatch(/502/);
    expect(await error("discord_send_message", { channel_id: "1", text: "x".repeat(2001) })).toMatch(
      /to 2000/,
    );
    expect(await error("discord_send_message", { channel_id: "1/../2", text: "x" })).toMatch(/all digits/);
    expect(server.requests).toHaveLength(1);
    expect(await error("discord_send_message", { channel_id: "2", text: "x" })).toMatch(/Unknown Channel/);
  });

  test("history that Discord has emptied is an error, but a picture or a notice with no text is not", async (context) => {
    const message = (rest) => ({
      id: "1",
      type: 0,
      author: { username: "user" },
      content: "",
      timestamp: "",
      ...rest,
    });
    const { error, value } = await discord(context, [
      { json: [message({ attachments: [{}] }), message({ type: 7 })] },
      { json: [message({ content: "<@9> hi", mentions: [{ id: "9" }] }), message({})] },
    ]);
    expect(await error("discord_get_channel_history", { channel_id: "1" })).toMatch(/Message Content intent/);
    expect((await value("discord_get_channel_history", { channel_id: "1" })).messages).toHaveLength(2);
  });

  test.for([
    [{ limit: 120 }, 11, 120],
    [{ limit: 500 }, 1, 130],
    [{ before_message_id: "4" }, 1, 3],
  ])("history with %j", async ([given, oldest, count], context) => {
    const { messages } = await (
      await discord(context)
    ).value("discord_get_channel_history", { channel_id: "1", ...given });
    expect(messages.map(({ id }) => Number(id))).toEqual(
      Array.from({ length: count }, (_, index) => oldest + index),
    );
  });
});

describe("tools that ask a model", () => {
  const PNG = Buffer.from("\x89PNG\r\n\x1a\nrest", "latin1");

  test("a picture and a question reach the model, and a cut answer is an error", async (context) => {
    const server = await project(context).serve((_, index) => ({
      say: `Answer ${index}`,
      finish: index === 2 ? "length" : "stop",
    }));
    const { value, error } = services(
      context,
      { ...server.env, VISION_MODEL: "seer" },
      { files: { "a.png": PNG, "b.png": "text" } },
    );
    expect(await value("analyze_screenshot", { file_path: "a.png", query: "What?" })).toEqual({
      response: "Answer 0",
    });
    expect(await value("ask_ai_expert", { question: "Why?", model: "chemist" })).toEqual({
      output: "Answer 1",
    });
    expect(server.requests).toMatchObject([
      {
        model: "seer",
        messages: [
          {
            content: [
              { text: "What?" },
              { image_url: { url: `data:image/png;base64,${PNG.toString("base64")}` } },
            ],
          },
        ],
      },
      { model: "chemist", messages: [{ role: "system" }, { content: "Why?" }] },
    ]);
    expect(await error("ask_ai_expert", { question: "Why?" })).toMatch(/truncated/);
    expect(await error("analyze_screenshot", { file_path: "b.png", query: "What?" })).toMatch(/not a PNG/);
  });

  test("generate_figure saves the final picture, and says why there is none", async (context) => {
    const parts = [
      { thought: true, inlineData: { data: btoa("sketch") } },
      { text: "Here" },
      { inlineData: { data: btoa("picture") } },
    ];
    const answers = [{ promptFeedback: { blockReason: "SAFETY" } }, { candidates: [{ content: { parts } }] }];
    const server = await site(context, () => ({ json: answers.pop() }));
    const env = { GEMINI_API_URL: server.url, GOOGLE_API_KEY: TOKEN, GEMINI_IMAGE_MODEL: "painter" };
    const { value, error, read } = services(context, env, { files: { "paper/figure.txt": "Two moons" } });
    const given = { sections_dir: "paper", description_file: "figure.txt" };
    expect(await error("generate_figure", { ...given, output: "../../out.png" })).toMatch(/outside/);
    await value("generate_figure", given);
    expect(read("paper/figures/research_overview.png")).toBe("picture");
    expect(server.requests).toMatchObject([
      {
        path: "/models/painter:generateContent",
        headers: { "x-goog-api-key": TOKEN },
        text: expect.stringContaining("Two moons"),
      },
    ]);
    expect(await error("generate_figure", given)).toMatch(/drew nothing: SAFETY/);
  });
});

test("a step that names no tools gets none that uses a chat or pays for a model", async (context) => {
  const folder = project(context, {
    "workflow.yaml": workflow([{ task: { name: "ask", instruction: "Hello" } }], {
      config: { enabled_tools: undefined },
    }),
  });
  const env = { ...NO_SERVICES, SLACK_BOT_TOKEN: TOKEN, DISCORD_BOT_TOKEN: TOKEN, GOOGLE_API_KEY: TOKEN };
  const { requests } = await folder.run(undefined, { env });
  const offered = requests[0].tools.map((tool) => tool.function.name);
  expect(offered.filter((name) => /slack|discord|figure|expert|analyze/.test(name))).toEqual([]);
  expect(offered).toContain("paper_search");
});
