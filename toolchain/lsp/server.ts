import {
  CodeActionKind,
  DidChangeWatchedFilesNotification,
  TextDocumentSyncKind,
  type Connection,
  type ServerCapabilities,
} from "vscode-languageserver/node";
import { SOURCE_ENDINGS } from "../../compiler/1-parse/sources.js";
import manifest from "../../package.json" with { type: "json" };
import { codeAction } from "./code-action.js";
import { completion } from "./completion.js";
import { definition } from "./definition.js";
import { Publisher } from "./diagnostics.js";
import { highlight } from "./highlight.js";
import { hover } from "./hover.js";
import { references } from "./references.js";
import { prepareRename, rename } from "./rename.js";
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
    session.distrustDisk();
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

  connection.onCompletion((params) => completion(session, params));
  connection.onHover((params) => hover(session, params));
  connection.onDefinition((params) => definition(session, params));
  connection.onReferences((params) => references(session, params));
  connection.onDocumentHighlight((params) => highlight(session, params));
  connection.onPrepareRename((params) => prepareRename(session, params));
  connection.onRenameRequest((params) => rename(session, params));
  connection.onCodeAction((params) => codeAction(session, params));

  session.documents.listen(connection);
  connection.listen();
}
