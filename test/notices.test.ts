import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/processes.js";
import { project, workflow } from "./support/project.js";
import { task } from "./support/runs.js";

const licenceOf = (name) => {
  const folder = join(ROOT, "node_modules", name);
  return readFileSync(
    join(
      folder,
      readdirSync(folder).find((file) => /^license/i.test(file)),
    ),
    "utf8",
  ).trim();
};

test("the notices hold the licences of the compiler's, the runtime's and the studio's libraries", () => {
  const notices = readFileSync(join(ROOT, "THIRD-PARTY-NOTICES"), "utf8");
  for (const name of ["commander", "yaml", "react"]) expect(notices).toContain(licenceOf(name));
});

test("a bundle carries the licences of the libraries in it, and no others", async (context) => {
  const folder = project(context, { "workflow.yaml": workflow([task("Greet")]) });
  const bundle = folder.read(await folder.build());
  for (const name of ["zod", "yaml"]) expect(bundle).toContain(licenceOf(name));
  for (const name of ["debug", "ms", "p-limit", "https-proxy-agent"])
    expect(bundle).toContain(/^Copyright.*/m.exec(licenceOf(name))[0]);
  expect(bundle).not.toContain(licenceOf("@modelcontextprotocol/sdk"));
});
