import { createConnection } from "vscode-languageserver/node";
import { serve } from "../../lsp/server.js";

export default function lspCommand(): void {
  serve(createConnection(process.stdin, process.stdout));
}
