import { describe, expect, test } from "vitest";
import { guessAddresses } from "../../../compiler/3-ir/addresses.js";
import { BUILT_IN_TOOLS, toolType } from "../../../compiler/3-ir/tools.js";
import { inputLabels, labelsIn } from "../../../compiler/3-ir/trust.js";
import { check } from "../../../compiler/index.js";
import { DEFAULT_START, labelsOf, POSTING_TOOLS, WIDEST_START } from "../../../runtime/core/index.js";
import { READ_ONLY_TOOLS } from "../../../runtime/tools/signatures.js";
import { disk } from "../../../toolchain/system/files.js";
import { placesOf, withScript } from "../../runtime/tools/custom/support.js";
import { project, workflow } from "../../support/project.js";

const LABELS = ["untrusted", "private", "acts", "sends"];
const held = (labels) => LABELS.filter((label) => labels[label]);

function checked(context, files, entry = "workflow.yaml") {
  const folder = project(context, files);
  return check([{ path: folder.path(entry), root: folder.dir }], disk);
}

describe("built-in tools", () => {
  test.for(BUILT_IN_TOOLS)("the labels of %s agree with its signature and its side effects", (name) => {
    const { addresses, reads, writes, acts } = labelsOf(name, WIDEST_START);
    const named = [...addresses, ...[...reads, ...writes].flatMap(({ parameter }) => parameter ?? [])];
    expect([...toolType(name).parameters.keys()]).toEqual(expect.arrayContaining(named));
    if (READ_ONLY_TOOLS.has(name)) expect({ acts, writes }).toEqual({ acts: false, writes: [] });
    if (POSTING_TOOLS.includes(name)) expect(acts).toBe(true);
  });

  test.for([
    ["shell_run", {}, []],
    ["shell_run", { hasNetwork: true }, ["acts", "sends"]],
    ["fs_read", { hasMount: true, hasWritableMount: true }, ["private"]],
    ["fs_write", { hasMount: true }, []],
    ["fs_write", { hasMount: true, hasWritableMount: true }, ["acts"]],
    ["web_fetch_urls", WIDEST_START, ["untrusted", "sends"]],
  ] as const)("%s, started with %o", ([name, start, expected]) => {
    expect(held(labelsOf(name, { ...DEFAULT_START, ...start }))).toEqual(expected);
  });
});

test.for([
  [
    { to: {}, ccEmails: {}, body: {}, reply_to: {}, toAccount: {} },
    false,
    ["to", "ccEmails", "reply_to", "toAccount"],
  ],
  [
    { email: {}, pageUrl: {}, where: { format: "uri" }, who: { format: "email" } },
    true,
    ["pageUrl", "where"],
  ],
  [{ to: { type: "integer" }, channel: { enum: ["a"] }, total: {}, photo: {}, email_body: {} }, false, []],
  [{ mail: { $ref: "#/$defs/mail" }, many: { items: { $ref: "#/$defs/mail" } } }, false, ["mail", "many"]],
] as const)("addresses are guessed from %o", ([properties, readOnly, expected]) => {
  const $defs = { mail: { properties: { quoted: { $ref: "#/$defs/mail" }, bcc: { type: "string" } } } };
  const parameters = { properties, $defs };
  expect(guessAddresses({ name: "f", description: "", parameters, readOnly })).toEqual(expected);
});

describe("declarations", () => {
  const TOOLS = `/** @readonly @untrusted */
export function inbox(): string { return ""; }
/**
 * @readonly
 * @public
 */
export function rates(): number { return 1; }
export const send = (to: string, body: string): void => {};
/** @sends box */
export function drop(box: string, url: string): void {}
/** @sends none */
export function save(email: string): void {}
`;

  test("tags and keys give the labels, and a run reads the same", (context) => {
    const { programs, diagnostics } = checked(context, {
      "tools.ts": TOOLS,
      "part.yaml": workflow([{ return: "Done now" }], { untrusted: ["rates"] }),
      "workflow.yaml": workflow([{ call: { module: "part.yaml" } }, { return: "{{ticket}} {{notes}}" }], {
        tools: ["tools.ts"],
        inputs: { ticket: "string", notes: "string" },
        untrusted: ["ticket", "shell_run"],
        trusted: ["web_search", "rates"],
        private: ["notes"],
        public: ["save"],
      }),
    });
    expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
    const { program } = programs[0].analysis;
    const labels = labelsIn(program);
    const expected = {
      inbox: ["untrusted", "private"],
      rates: ["untrusted"],
      send: ["private", "acts", "sends"],
      drop: ["private", "acts", "sends"],
      save: ["acts"],
      firecrawl_search: [],
      shell_run: ["untrusted"],
    };
    for (const [name, each] of Object.entries(expected)) {
      expect([name, held(labels.ofTool(name, DEFAULT_START))]).toEqual([name, each]);
      expect(labels.ofTool(name, WIDEST_START)).toMatchObject(labelsOf(name, WIDEST_START, labels.declared));
    }
    expect(labels.ofTool("drop", DEFAULT_START).addresses).toEqual(["box"]);
    expect(["ticket", "notes"].map((name) => held(inputLabels(program.entry, name)))).toEqual([
      ["untrusted"],
      ["private"],
    ]);
  });

  test("a built-in tool that can do the same as a listed one has its label, unless it is listed itself", (context) => {
    const keys = { untrusted: ["fs_read"], trusted: ["table_read", "web_fetch_urls"] };
    const { programs } = checked(context, { "workflow.yaml": workflow([{ return: "Done now" }], keys) });
    const labels = labelsIn(programs[0].analysis.program);
    const names = ["view_file", "fs_file", "edit", "shell_run", "browser_navigate", "table_read", "fs_write"];
    expect(names.filter((name) => labelsOf(name, DEFAULT_START, labels.declared).untrusted)).toEqual(
      names.slice(0, 5),
    );
    expect(labels.ofTool("view_file", DEFAULT_START).reasons.untrusted.why).toBe(
      "it can do the same as `fs_read`, which is listed under `untrusted`",
    );
  });

  test.for([
    [{ allow: [] }, "Move it under `config`."],
    [{ config: { untrusted: [] } }, "Move it to the top level of the file."],
  ] as const)("a misplaced key is told where it goes: %o", ([keys, help], context) => {
    const { diagnostics } = checked(context, { "workflow.yaml": workflow([{ return: "Done now" }], keys) });
    expect(diagnostics).toMatchObject([{ code: "key-unknown", help }]);
  });

  test.for([
    [{ untrusted: ["fs_raed"] }, "source-unknown fs_raed"],
    [{ untrusted: ["fs_read"], trusted: ["fs_read"] }, "value-invalid fs_read"],
    [{ tools: ["bad.ts"] }, "tool-invalid post"],
  ] as const)("%o is an error", ([keys, expected], context) => {
    const files = {
      "bad.ts": "/** @sends too */\nexport function post(to: string): void {}",
      "workflow.yaml": workflow([{ return: "Done now" }], keys),
    };
    expect(placesOf(checked(context, files))).toEqual([expected]);
  });

  test("a server's hints are locked, labels are proposed, and `check --flows` explains them", async (context) => {
    const to = { type: "object", properties: { to: { type: "string" } } };
    const tools = [
      { name: "browse", annotations: { readOnlyHint: true, openWorldHint: true } },
      { name: "list_emails", annotations: { readOnlyHint: true } },
      { name: "send_email", inputSchema: to },
    ];
    const steps = [{ task: { instruction: "Go", enabled_tools: ["browse", "list_emails", "fs_write"] } }];
    const config = { enabled_tools: ["browse", "list_emails", "fs_write"] };
    const folder = await withScript(context, { tools }, steps, { config, public: ["mine"] });
    const [lock, flows] = await Promise.all([
      folder.spexc(["lock", "workflow.yaml"]),
      folder.spexc(["check", "--flows", "--mount", "absent:rw"]),
    ]);
    expect(lock.stderr).toContain("  untrusted: browse\n  acts: send_email\n  can send: send_email (to)\n");
    expect(lock.stderr).toContain("untrusted: [list_emails]");
    expect(flows.stdout).toMatch(/browse +untrusted +its server sets `openWorldHint` \(workflow.yaml:\d+\)/);
    expect(flows.stdout).toMatch(/list_emails +public +it is listed under `public`/);
    expect(flows.stdout).toMatch(/fs_write +acts +it can change a `:rw` mount/);
  });
});
