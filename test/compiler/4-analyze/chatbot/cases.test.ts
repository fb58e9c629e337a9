import { join } from "node:path";
import { expect, test } from "vitest";
import { check, formatDiagnostics } from "../../../../compiler/index.js";
import { disk } from "../../../../toolchain/system/files.js";
import { casesIn } from "../../../support/cases.js";

for (const { name, about, folder, diagnostics: wanted } of casesIn("check-adl")) {
  test(`${name}: ${about}`, async () => {
    const { diagnostics } = check([{ path: join(folder, "agents.yml"), root: folder }], disk);
    const found = JSON.parse(formatDiagnostics(diagnostics, "json", { base: folder })).diagnostics;
    expect(found.map(({ file, line, code }) => ({ file, line, code }))).toEqual(wanted);
    if (wanted.length > 0)
      await expect(formatDiagnostics(diagnostics, "pretty", { base: folder })).toMatchFileSnapshot(
        join(folder, "report.txt"),
      );
  });
}
