import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { textOf } from "../../../compiler/1-parse/source.js";
import * as ide from "../../../toolchain/ide/index.js";
import { disk, inputsAt } from "../../../toolchain/system/files.js";
import { ROOT } from "../../support/processes.js";

const FILES = inputsAt([join(ROOT, "test/cases/run"), join(ROOT, "workflows")]).filter(({ path }) =>
  /^workflow:/m.test(readFileSync(path, "utf8")),
);

test("every question has an answer at any place of a file that is cut or typed into anywhere", () => {
  const workspace = new ide.Workspace(disk);
  const typing = fc.constantFrom("", '"', "{{", "'", ": ", "\n", "[", "\t", "*a", "- ", "&a ", "\n---\n");
  const anywhere = fc.nat().map((number) => number >>> 0);
  fc.assert(
    fc.property(
      fc.constantFrom(...FILES),
      anywhere,
      typing,
      fc.nat(40),
      anywhere,
      ({ path }, at, typed, cut, cursor) => {
        const { text } = workspace.file(path);
        const start = at % text.length;
        const edited = text.slice(0, start) + typed + text.slice(start + cut);
        workspace.withTexts(new Map([[path, edited]]), () => {
          for (const offset of [start + typed.length, cursor % (edited.length + 1)]) {
            const place = { path, offset };
            const spans = [
              ide.hoverAt(workspace, place),
              ide.completionsAt(workspace, place),
              ...ide.definitionsAt(workspace, place),
              ...ide.referencesAt(workspace, place),
              ...ide.fixesAt(workspace, workspace.file(path).span(0, edited.length)).map(({ edit }) => edit),
              ...[ide.renameAt(workspace, place, "fresh")].flat(),
            ].flatMap((answer) => (answer && "span" in answer ? [answer.span] : []));
            expect(
              spans.filter(({ file, start: from, end }) => from > end || end > file.text.length),
            ).toEqual([]);
          }
        });
      },
    ),
    { seed: 10, numRuns: 400 },
  );
});

test("a rename leaves no placeholder under the old name, and renaming back restores every byte", () => {
  let renames = 0;
  for (const { path } of FILES.filter((_, index) => index % 3 === 0)) {
    const workspace = new ide.Workspace(disk);
    for (const { name, occurrences } of workspace
      .view(path)
      .symbols.declaredIn(path, "variable")
      .slice(0, 14)) {
      const [first] = occurrences
        .filter(({ span }) => span.file.path === path)
        .toSorted((a, b) => a.span.start - b.span.start);
      const place = first && textOf(first.span) === name && { path, offset: first.span.start };
      const edits = place && /^\w+$/.test(name) ? ide.renameAt(workspace, place, "quite_new") : [];
      if ("refusal" in edits || edits.length === 0) continue;
      renames += 1;
      const texts = ide.applyEdits(edits);
      expect(texts.get(path)).not.toMatch(new RegExp(`^[^#]*(?<!\\\\)\\{\\{${name}[.}]`, "m"));
      const later = new ide.Workspace({ ...disk, read: (each) => texts.get(each) ?? disk.read(each) });
      const back = ide.renameAt(later, place, name);
      expect(back, `${name} in ${path}`).toHaveLength(edits.length);
      for (const [each, text] of ide.applyEdits(back)) expect(text).toBe(workspace.file(each).text);
    }
  }
  expect(renames).toBeGreaterThan(40);
});
