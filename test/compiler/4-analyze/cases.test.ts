import { join } from "node:path";
import { expect, test } from "vitest";
import { check, formatDiagnostics } from "../../../compiler/index.js";
import { disk } from "../../../toolchain/system/files.js";
import { casesIn } from "../../support/cases.js";

for (const { name, about, folder, diagnostics: wanted } of casesIn("check")) {
  test(`${name}: ${about}`, async () => {
    const checked = check([{ path: join(folder, "workflow.yaml"), root: folder }], disk);
    const diagnostics = checked.diagnostics.filter(({ severity }) => severity !== "note");
    const found = JSON.parse(formatDiagnostics(diagnostics, "json", { base: folder })).diagnostics;

    // One mistake is one message, so nothing beyond the listed ones may appear.
    expect(found).toHaveLength(wanted.length);
    for (const [index, { file, lines, severity, mentions = "" }] of wanted.entries()) {
      expect(found[index]).toMatchObject({ file, ...(severity && { severity }) });
      expect(lines).toContain(found[index].line);
      expect(`${found[index].message} ${found[index].help}`).toContain(mentions);
    }
    if (wanted.length > 0)
      await expect(formatDiagnostics(diagnostics, "pretty", { base: folder })).toMatchFileSnapshot(
        join(folder, "report.txt"),
      );
  });
}
