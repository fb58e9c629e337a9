import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { brotliCompressSync, gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { isPublicAddress } from "../../../runtime/tools/net/addresses.js";
import { listen, tunnel } from "../../support/listen.js";
import { execute, needs } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { redirect, services, site } from "../../support/services.js";

describe("the classifier of addresses", () => {
  test.for(
    `127.0.0.1 127.255.0.9 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:a00:1 ::7f00:1 64:ff9b::a00:1 2002:7f00:1:: 2001::1`.split(
      /\s+/,
    ),
  )("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

  test.for(["11.0.0.1", "172.15.255.255", "172.32.0.1", "100.128.0.1", "2a00::1", "64:ff9b::b00:1"])(
    "%s is public",
    (address) => expect(isPublicAddress(address)).toBe(true),
  );

  test("an IPv4 address is judged the same inside an IPv6 one", () => {
    fc.assert(
      fc.property(
        fc.ipV4(),
        fc.constantFrom("::ffff:", "64:ff9b::"),
        (address, prefix) => isPublicAddress(prefix + address) === isPublicAddress(address),
      ),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe("the guard", () => {
  test.for(["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])(
    "loopback as %s gets no connection",
    async (host, context) => {
      const server = await site(context, () => ({ body: "private" }));
      const urls = [`http://${host}:${server.port}/`];
      expect(await services(context).error("web_fetch_urls", { urls })).toMatch(
        /private address.*--allow-host/,
      );
      expect(server.connections).toBe(0);
    },
  );

  test("an allowed host cannot redirect to one that is not", async (context) => {
    const closed = await site(context, () => ({ body: "private" }));
    const open = await site(context, () => redirect(closed.url));
    const { error } = services(context, {}, { allowedHosts: [open.host] });
    expect(await error("web_fetch_urls", { urls: [open.url] })).toContain(`${closed.host} is a loopback`);
    expect([open.connections, closed.connections]).toEqual([1, 0]);
  });

  test("only the web's schemes are opened", async (context) => {
    const { error, folder } = services(context);
    folder.write("outside.txt", "private");
    expect(await error("web_fetch_urls", { urls: [`file://${folder.path("outside.txt")}`] })).toMatch(
      /not file:/,
    );
    expect(await error("web_fetch_urls", { urls: ["page.html"] })).toMatch(/not a full URL/);
  });

  test("--allow-host opens a host to a workflow", async (context) => {
    const server = await site(context, () => ({ body: "<p>Hello" }));
    const step = {
      tool: { name: "web_fetch_urls", arguments: { urls: [`http://localhost:${server.port}/`] } },
    };
    const folder = project(context, { "workflow.yaml": workflow([step]) });
    expect((await folder.run()).code).toBe(1);
    expect(server.connections).toBe(0);
    expect((await folder.run(undefined, { args: ["--allow-host", "localhost"] })).code).toBe(0);
    expect(server.requests).toHaveLength(1);
  });

  test("a certificate is checked against the host's name", async (context) => {
    needs(context, "openssl");
    const folder = project(context, {
      "workflow.yaml": workflow([{ tool: { name: "web_fetch_urls", arguments: { urls: ["${URL}"] } } }]),
    });
    const request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost";
    await execute("openssl", request.split(" "), { cwd: folder.dir });
    const identity = { key: folder.read("key.pem"), cert: folder.read("cert.pem") };
    const server = createTlsServer(identity, (_, response) => response.end("secure"));
    const [, port] = (await listen(context, server)).split(":");
    const bundle = await folder.build();
    const fetchFrom = (host: string) =>
      folder.node([bundle, "--allow-host", host], {
        env: { URL: `https://${host}:${port}/`, NODE_EXTRA_CA_CERTS: folder.path("cert.pem") },
      });
    expect((await fetchFrom("localhost")).stdout).toContain("/workspace/downloads/");
    expect((await fetchFrom("127.0.0.1")).stderr).toMatch(/does not match certificate/);
  });

  test("a proxy is asked for a tunnel to the address that was checked", async (context) => {
    const server = await site(context, () => ({ body: "through" }), "127.0.0.2");
    const asked = [];
    const proxy = createServer().on("connect", ({ url }, socket) => {
      asked.push(url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      tunnel(socket, server.port, "127.0.0.2");
    });

    context.onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("http_proxy", `http://${await listen(context, proxy)}`).stubEnv("no_proxy", "other.invalid");
    expect(await services(context).error("web_fetch_urls", { urls: [server.url] })).toMatch(
      /private address/,
    );
    const { value, read } = services(context, {}, { allowedHosts: [server.host] });
    const { results } = await value("web_fetch_urls", { urls: [server.url] });
    expect([read(results[0].handle), asked]).toEqual(["through", [server.host]]);
  });
});

describe("fetching", () => {
  const PAGES = {
    "/moved": redirect("/gzip"),
    "/loop": redirect("/loop"),
    "/gzip": { headers: { "content-encoding": "gzip" }, body: gzipSync("<p>Zipped") },
    "/br": { headers: { "content-encoding": "br" }, body: brotliCompressSync("<p>Squeezed") },
    "/empty": { status: 204, headers: { "content-encoding": "gzip" } },
    "/huge": { headers: { "content-encoding": "gzip" }, body: gzipSync(Buffer.alloc(51 * 2 ** 20)) },
    "/header": {
      headers: { "content-type": "text/html; charset=windows-1252" },
      body: Buffer.from("<p>\x93caf\xe9\x94", "latin1"),
    },
    "/meta": {
      body: Buffer.concat([Buffer.from('<meta charset="shift_jis"><p>'), Buffer.of(0x93, 0xfa, 0x96, 0x7b)]),
    },
    "/article": {
      body: `<title>Tab</title><style>p{}</style><h1>Tides &amp; moons</h1><p>See <a href="/more">more</a>.</p>
        <ul><li>High<li>Low</ul><table><tr><th>Port<th>Metres<tr><td>North<td>4</table><p hidden>Unseen</p>`,
    },
  };
  async function fetching(context) {
    const server = await site(context, ({ path }) => PAGES[path]);
    const box = services(context, {}, { allowedHosts: [server.host] });
    return { ...box, urls: (...paths) => ({ urls: paths.map((path) => server.url + path) }) };
  }

  test("each URL has its file or its error", async (context) => {
    const { value, read, urls } = await fetching(context);
    const { results } = await value(
      "web_fetch_urls",
      urls("/moved", "/br", "/empty", "/missing", "/loop", "/huge"),
    );
    expect(results.map(({ handle, error }) => error ?? read(handle))).toEqual([
      "<p>Zipped",
      "<p>Squeezed",
      "",
      expect.stringMatching(/status 404/),
      expect.stringMatching(/more than 10 times/),
      expect.stringMatching(/larger than 50 MB/),
    ]);
  });

  test("pages become text, whatever their charset", async (context) => {
    const { value, read, urls } = await fetching(context);
    const { extracted } = await value("web_fetch_and_parse_urls", {
      ...urls("/header", "/meta", "/article"),
      output_parent: "out",
    });
    const article = "Tides & moons\n\nSee more [/more].\n\n * High\n * Low\n\nPort    Metres\nNorth   4";
    expect(extracted.map(({ summary }) => summary)).toEqual(["“café”", "日本", article]);
    expect(extracted[2].local_filename).toMatch(/^\/workspace\/out\/text_output\/.*\.txt$/);
    expect(read(extracted[2].local_filename)).toBe(article);
  });

  test("a cancelled call does not wait for a silent server", async (context) => {
    const stop = new AbortController();
    const server = await site(context, () => new Promise(() => stop.abort(new Error("stopped"))));
    const { call } = services(context, {}, { allowedHosts: [server.host] });
    await expect(call("web_fetch_urls", { urls: [server.url] }, stop.signal)).rejects.toThrow("stopped");
  });
});

test("files of one name keep their own texts, and a bad file has its error", async (context) => {
  const files = {
    "a/page.html": "<p>First page",
    "b/page.html": Buffer.from("\uFEFF<p>Second page", "utf16le"),
    "notes.txt": "a < b",
    "broken.pdf": "%PDF-1.4 and no more",
    "image.png": Buffer.of(0x89, 0, 0, 1),
  };
  const { value, read } = services(context, {}, { files });
  const { results } = await value("extract_text_from_files", {
    file_paths: [...Object.keys(files), "../outside"],
    summary_length: 5,
  });
  expect(
    results.map(({ local_filename, summary, error }) => error ?? [summary, read(local_filename)]),
  ).toEqual([
    ["First", "First page"],
    ["Secon", "Second page"],
    ["a < b", "a < b"],
    expect.stringMatching(/cannot be read as a PDF/),
    expect.stringMatching(/not a PDF, HTML or text/),
    expect.stringMatching(/outside/),
  ]);
});
