import { readFileSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { execute, needs, SPEXC } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { redirect, services, site } from "../../support/services.js";

const FORM = `<meta charset="utf-8"><title>Booking</title><form method="post" action="/book">
  <label>Name <input name="name"></label>
  <label>Room <select name="room"><option value="s">Single<option value="d">Double</select></label>
  <label><input type="checkbox" name="late"> Late arrival</label>
  <input type="hidden" name="token" value="t"><button disabled>Off</button><button style="display:none">Unseen</button>
  <input type="submit" value="Book"></form>`;

function hotel({ method, path, headers, text }) {
  if (path === "/") return { body: FORM, headers: { "set-cookie": ["guest=1", "visit=2"] } };
  if (method === "POST") return { ...redirect(`/done?${text}`), status: 303 };
  return path === "/done" ? { body: `<h1>Booked for ${headers.cookie}</h1>` } : undefined;
}

async function browsing(context, pages) {
  const server = await site(context, ({ path }) =>
    typeof pages[path] === "string" ? { body: pages[path] } : pages[path],
  );
  const box = services(context, {}, { allowedHosts: [server.host], sandbox: "bubblewrap" });
  return {
    ...box,
    server,
    open: (path, rest = {}) => box.value("browser_navigate", { url: server.url + path, ...rest }),
  };
}

const sizeOf = (png: Buffer) => [png.readUInt32BE(16), png.readUInt32BE(20)];

beforeEach((context) => {
  needs(context, "bwrap");
  needs(context, "chromium");
});

test("a model fills in a form in a browser inside the sandbox, and sees the page", async (context) => {
  const server = await site(context, hotel);
  const steps = [{ task: { name: "book", instruction: "Book a double room" } }];
  const folder = project(context, {
    "workflow.yaml": workflow(steps, { config: { enabled_tools: ["browser_navigate", "browser_action"] } }),
  });
  const plan = [["Name", "Zoë & co"], ["Room", "Double"], ["Late arrival"], ["Book"]];
  const { result, stderr, requests } = await folder.run(
    ({ messages }, turn) => {
      if (turn === 0) return { call: { name: "browser_navigate", arguments: { url: server.url } } };
      const page = JSON.parse(messages.findLast(({ role }) => role === "tool").content);
      if (turn > plan.length) return page.content_preview;
      const [label, input_text] = plan[turn - 1];
      const action_id = page.actions.find((action) => action.label === label).id;
      return { call: { name: "browser_action", arguments: { action_id, input_text } } };
    },
    { args: ["--sandbox", "bubblewrap", "--allow-host", server.host], env: { SPEXC_BIN: SPEXC } },
  );
  expect(result ?? stderr).toBe("Booked for guest=1; visit=2");
  expect(server.requests.filter(({ method }) => method === "POST").map(({ text }) => text)).toEqual([
    "name=Zo%C3%AB+%26+co&room=d&late=on&token=t",
  ]);
  const [, png] = requests[1].messages.at(-1).content[0].image_url.url.split("data:image/png;base64,");
  expect(sizeOf(Buffer.from(png, "base64"))).toEqual([1280, 800]);
});

test("marks, clicks, keys, scrolling and screenshots", async (context) => {
  const { value, error, call, open, read, folder } = await browsing(context, {
    "/": `<form action="/found"><input name="q" placeholder="Search"></form><iframe src="/frame"></iframe>
      <a href="/tab" target="_blank">New tab</a><div style="height:2000px"></div><button>Far</button>`,
    "/frame": `<button onclick="if (confirm('Sure?')) this.textContent = 'Done'">Inner</button>`,
    "/found": "<script>document.write(location.search)</script>",
    "/tab": "<title>Second</title>",
  });
  const bytesOf = (path) => readFileSync(folder.path(path));
  expect(await error("browser_key", { key: "Enter" })).toMatch(/no page is open/);

  const page = await open("/", { screenshot: true });
  expect(page.actions.map(({ id, label }) => `${id} ${label}`)).toEqual([
    "1 Search",
    "2 New tab",
    "4 Inner",
    "3 Far",
  ]);
  expect(page.som_elements.map(({ number }) => number)).toEqual([1, 2, 4]);
  expect(page.som_filename).not.toBe(page.screenshot_filename);
  // The marks leave no trace in the page.
  expect((await value("browser_screenshot")).screenshot_filename).toBe(page.screenshot_filename);
  const whole = await call("browser_screenshot", { full_page: true });
  expect(whole.images).toHaveLength(1);
  expect(sizeOf(bytesOf(whole.value.screenshot_filename))[1]).toBeGreaterThan(2000);

  const inner = await value("browser_action", { action_id: "4" });
  expect(inner.actions.map(({ label }) => label)).toContain("Done");
  await value("browser_scroll", { amount: 5000 });
  await expect
    .poll(async () => (await value("browser_screenshot")).screenshot_filename)
    .not.toBe(page.screenshot_filename);

  await open("/");
  expect(await error("browser_type", { text: "lost" })).toMatch(/no control has the focus/);
  expect(await error("browser_click_element", { element_number: 9 })).toMatch(/no control 9/);
  expect(await value("browser_click_element", { element_number: 1 })).toMatchObject({ label: "Search" });
  await value("browser_type", { text: "wrong" });
  await value("browser_key", { key: "ctrl+a" });
  await value("browser_type", { text: "tides", press_enter: true });
  expect(await error("browser_click_element", { element_number: 1 })).toMatch(/control 1 is gone/);
  expect(read((await value("browser_screenshot")).local_filename)).toBe("?q=tides");

  await open("/");
  expect((await value("browser_action", { action_id: "2" })).summary).toMatch(/^Second/);
  expect((await open("/missing")).summary).toMatch(/status 404/);
});

test("a page that is slow to run is read once it has loaded, whatever its content policy", async (context) => {
  const { open } = await browsing(context, {
    "/": {
      headers: { "content-security-policy": "script-src 'unsafe-inline'" },
      body: `<iframe src="/frame"></iframe>`,
    },
    "/frame": `<script>for (const end = Date.now() + 1000; Date.now() < end; );</script><button>Late</button>`,
  });
  expect((await open("/", { som: false })).actions).toMatchObject([{ label: "Late" }]);
});

test("no request of a page reaches a private host that is not allowed", async (context) => {
  const closed = await site(context, () => ({ body: "private" }));
  const { server, error, open, value, folder } = await browsing(context, {
    "/away": redirect(closed.url),
    "/worker.js": { headers: { "content-type": "text/javascript" }, body: `fetch("${closed.url}")` },
    "/": `<img src="${closed.url}/i"><img src="/away"><iframe src="${closed.url}/f"></iframe><a href="${closed.url}">Link</a>
      <a href="${closed.url}" target="_blank">Tab</a>
      <script>fetch("${closed.url}/x"); new Worker("/worker.js"); navigator.sendBeacon("${closed.url}/b")</script>`,
  });
  const refusal = `${closed.host} is a loopback or private address`;
  expect(await error("browser_navigate", { url: closed.url })).toContain(refusal);
  expect(await error("browser_navigate", { url: `${server.url}/away` })).toContain(refusal);
  expect(await error("browser_navigate", { url: `file://${folder.dir}` })).toMatch(/not file:/);
  expect((await open("/")).failed_requests).toEqual([expect.stringContaining(refusal)]);
  for (const element_number of [1, 2])
    expect((await value("browser_click_element", { element_number })).failed_requests).toEqual([
      expect.stringContaining(refusal),
    ]);
  expect(closed.connections).toBe(0);
});

test.for([[["--sandbox", "bubblewrap", "--allow-network"]], [["--sandbox", "none"]]])(
  "the browser opens no socket of its own with %j",
  async ([flags], context) => {
    const step = { tool: { name: "browser_navigate", arguments: { url: "http://127.0.0.1:8001/" } } };
    const folder = project(context, {
      "workflow.yaml": workflow([step]),
      "drive.mjs": readFileSync(new URL("../../fixtures/browser-sockets.mjs", import.meta.url), "utf8"),
    });
    // The browser is given a network here, so the whole test runs in one that has only its own loopback.
    const apart = [
      "--unshare-net",
      "--die-with-parent",
      "--dev-bind",
      "/",
      "/",
      process.execPath,
      "drive.mjs",
    ];
    const args = [...apart, await folder.build(), "--json", "--allow-host", "127.0.0.1:8001", ...flags];
    const { stdout, stderr } = await execute("bwrap", args, { cwd: folder.dir, env: { SPEXC_BIN: SPEXC } });
    expect(stdout || stderr).toBe(`${JSON.stringify({ text: "tried", contacts: 0 })}\n`);
  },
);
