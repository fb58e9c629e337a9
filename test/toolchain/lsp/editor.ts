import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { SPEXC } from "../../support/processes.js";
import { project } from "../../support/project.js";

/** A folder, and `spexc lsp` behind the client library that VS Code's own is built on. */
export async function editor(context, files, capabilities = {}) {
  const folder = project(context, files);
  const child = spawn(process.execPath, [SPEXC, "lsp", "--stdio"], {
    cwd: folder.dir,
    stdio: ["pipe", "pipe", "inherit"],
  });
  context.onTestFinished(() => void child.kill());
  const connection = createProtocolConnection(child.stdout, child.stdin);
  const uriOf = (name) => pathToFileURL(folder.path(name)).href;
  const documents = new Map<string, TextDocument>();
  const published = new Map();
  const registrations = [];
  connection.onNotification(
    "textDocument/publishDiagnostics",
    (params) => void published.set(params.uri, params),
  );
  connection.onRequest(
    "client/registerCapability",
    (params) => void registrations.push(...params.registrations),
  );
  connection.listen();
  await connection.sendRequest("initialize", { processId: process.pid, rootUri: uriOf(""), capabilities });
  await connection.sendNotification("initialized", {});

  /** The position just after the first `before` in an open document. */
  const after = (name, before) => {
    const document = documents.get(name);
    const found = document.getText().indexOf(before);
    if (found < 0) throw new Error(`${name} does not hold ${before}`);
    return document.positionAt(found + before.length);
  };
  return {
    ...folder,
    uriOf,
    registrations,
    notify: (method, params) => connection.sendNotification(method, params),
    async open(name, text = folder.read(name)) {
      documents.set(name, TextDocument.create(uriOf(name), "yaml", 1, text));
      await connection.sendNotification("textDocument/didOpen", {
        textDocument: { uri: uriOf(name), languageId: "yaml", version: 1, text },
      });
    },
    /** Sends only the part that changes, as editors do. */
    async replace(name, old, text) {
      const document = documents.get(name);
      const end = after(name, old);
      const contentChanges = [
        { range: { start: document.positionAt(document.offsetAt(end) - old.length), end }, text },
      ];
      TextDocument.update(document, contentChanges, document.version + 1);
      await connection.sendNotification("textDocument/didChange", {
        textDocument: { uri: document.uri, version: document.version },
        contentChanges,
      });
    },
    ask(method, name, before, more = {}) {
      const position = after(name, before);
      const params = {
        textDocument: { uri: uriOf(name) },
        position,
        range: { start: position, end: position },
      };
      return connection.sendRequest(`textDocument/${method}`, { ...params, ...more });
    },
    /** Nothing until the server has answered for the document's last edit. */
    diagnostics(name) {
      const latest = published.get(uriOf(name));
      return latest?.version === undefined || latest.version === documents.get(name)?.version
        ? latest?.diagnostics
        : undefined;
    },
    /** A file's text after a workspace edit. */
    edited(name, { changes }) {
      const document = documents.get(name) ?? TextDocument.create("", "yaml", 0, folder.read(name));
      return TextDocument.applyEdits(document, changes[uriOf(name)] ?? []);
    },
    async quit() {
      await connection.sendRequest("shutdown");
      const ended = once(child, "exit");
      await connection.sendNotification("exit");
      return (await ended)[0];
    },
  };
}
