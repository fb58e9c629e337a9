// npm run bench [-- SECTION... --peers REGEX --documents N]: prints the tables of docs/performance.md.

import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import * as adl from "./adl.mjs";
import * as bill from "./bill.mjs";
import * as chat from "./chat.mjs";
import * as compiler from "./compiler.mjs";
import * as documents from "./documents.mjs";
import * as invoices from "./invoices.mjs";
import * as lsp from "./lsp.mjs";
import * as evaluation from "./evaluation.mjs";
import { startModel } from "./model.mjs";
import * as overlap from "./overlap.mjs";
import * as research from "./research.mjs";
import * as retrieval from "./retrieval.mjs";
import * as runtime from "./runtime.mjs";
import * as server from "./server.mjs";
import * as sleeping from "./sleeping.mjs";
import * as studio from "./studio.mjs";
import * as temporal from "./temporal.mjs";

const sections = {
  ...runtime.sections,
  ...overlap.sections,
  ...documents.sections,
  ...invoices.sections,
  ...retrieval.sections,
  ...server.sections,
  ...sleeping.sections,
  ...evaluation.sections,
  ...research.sections,
  ...bill.sections,
  ...chat.sections,
  ...adl.sections,
  ...compiler.sections,
  ...lsp.sections,
  ...studio.sections,
  ...temporal.sections,
};
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { peers: { type: "string", default: "." }, documents: { type: "string", default: "10000" } },
});
const unknown = positionals.find((name) => !Object.hasOwn(sections, name));
if (unknown)
  throw new Error(`There is no section ${unknown}. The sections: ${Object.keys(sections).join(", ")}`);

console.log(
  `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`,
);
const model = await startModel();
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(sections))
    await sections[name](model, new RegExp(values.peers), values);
} finally {
  model.close();
}
