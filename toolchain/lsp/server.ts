import {
  CodeActionKind,
  DidChangeWatchedFilesNotification,
  TextDocumentSyncKind,
  type Connection,
  type ServerCapabilities,
} from "vscode-languageserver/node";
import { SOURCE_ENDINGS } from "../../compiler/1-parse/sources.js";
import manifest from "../../package.json" with { type: "json" };
import { Publisher } from "./diagnostics.js";
import { handleRequests } from "./requests.js";
import { Session } from "./session.js";

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  completionProvider: { triggerCharacters: ["{", ".", "/"] },
  hoverProvider: true,
  definitionProvider: true,
  referencesProvider: true,
  documentHighlightProvider: true,
  renameProvider: { prepareProvider: true },
  codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
};

export function serve(connection: Connection): void {
  const session = new Session();
  const publisher = new Publisher(connection, session);
  const diskChanged = (): void => {
    session.mayHaveNewFiles = true;
    publisher.checkAgain();
  };

  connection.onInitialize(({ capabilities }) => {
    if (capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration) {
      const watchers = [{ globPattern: `**/*.{${SOURCE_ENDINGS.join()}}` }];
      connection.onInitialized(
        () => void connection.client.register(DidChangeWatchedFilesNotification.type, { watchers }),
      );
    }
    return { capabilities: CAPABILITIES, serverInfo: { name: "spexc", version: manifest.version } };
  });
  session.documents.onDidChangeContent(({ document }) => publisher.checkAgain(session.track(document, true)));
  session.documents.onDidClose(({ document }) => publisher.checkAgain(session.track(document, false)));
  session.documents.onDidSave(diskChanged);
  connection.onDidChangeWatchedFiles(diskChanged);

  handleRequests(connection, session);
  session.documents.listen(connection);
  connection.listen();
}
