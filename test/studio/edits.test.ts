import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyEdit } from "../../toolchain/yaml-edit/index.js";
import { plainText, savedAs } from "../../toolchain/yaml-edit/line-endings.js";
import { merged } from "../../studio/edit/merge.js";
import { editsOf, expectMinimal } from "./edit-oracle.js";
import { styledWorkflows } from "./styled-yaml.js";

const SAMPLE = { seed: 10, numRuns: Number(process.env.SPEXC_EDITS ?? 120) };

describe("in a file of any style", () => {
  test("opening and saving changes no byte", () => {
    const anyLines = fc
      .array(fc.constantFrom("a", " ", "\n", "\r\n", "\r", "\uFEFF"))
      .map((parts) => parts.join(""));
    const files = fc.oneof(styledWorkflows, anyLines);
    fc.assert(
      fc.property(files, (saved) => void expect(savedAs(plainText(saved), saved)).toBe(saved)),
      SAMPLE,
    );
  });

  test.for(["insert", "duplicate", "remove", "move", "set", "addKey", "removeKey", "rewrite"])(
    "%s changes only its own lines",
    (kind) => {
      const made = { edits: 0, refused: 0 };
      const property = fc.property(styledWorkflows, fc.nat(), (saved, choice) => {
        const edits = editsOf(saved)[kind];
        fc.pre(edits.length > 0);
        const chosen = edits[choice % edits.length];
        try {
          made.edits += 1;
          expectMinimal(saved, chosen);
        } catch (error) {
          // The one edit that may be refused: a step with comments cannot go between brackets.
          if (!/comments in this would be lost/.test(error.message) || kind !== "move")
            throw new Error(`${JSON.stringify(chosen.edit)} of\n${saved}`, { cause: error });
          made.refused += 1;
        }
      });
      fc.assert(property, { ...SAMPLE, endOnFailure: true });
      expect(made.refused).toBeLessThan(made.edits / 4);
    },
  );
});

const edited = (text, edit) => applyEdit(text, edit).text;
const set = (text, value, path = ["a"]) => edited(text, { kind: "set", path, value });

test.for([
  ["a:\n  - x # note\n  - y\n", "one: 1", 'a:\n  - "one: 1" # note\n  - y\n'],
  ["a:\n- x\n- y\n", { b: 1, c: [2] }, "a:\n- b: 1\n  c:\n  - 2\n- y\n"],
  ["a:\n  - b: 1\n    c: 2\n  - y\n", 3, "a:\n  - 3\n  - y\n"],
  ["a:\n  -\n  - y\n", "x", "a:\n  - x\n  - y\n"],
  ["a: [x, y]\n", { b: "c, d" }, 'a: [{ b: "c, d" }, y]\n'],
])("an item of the list in %j is set", ([text, value, expected]) => {
  expect(set(text, value, ["a", 0])).toBe(expected);
});

test.for(["", "# note", "# note\n"])("the empty file %j gets its first key", (text) => {
  expect(set(text, 1).trim()).toBe(`${text.trim()}\na: 1`.trim());
});

describe("a value", () => {
  test.for([
    ["a: old # why\n", "new", "a: new # why\n"],
    ["a:   'old'\n", "it's", "a:   'it''s'\n"],
    ['a: "\\u00e9 old"\n', "é new", 'a: "\\u00e9 new"\n'],
    ["a: old\n", "no", 'a: "no"\n'],
    ["a: old\n", "{{x}}", 'a: "{{x}}"\n'],
    ["a: old # why\nb: 1\n", "two\nlines", "a: |- # why\n  two\n  lines\nb: 1\n"],
    [
      "a: |\n      one\n      \n      old\n",
      "one\n\nnew\nline\n",
      "a: |\n      one\n      \n      new\n      line\n",
    ],
    ["a: >\n  wrapped by\n  its author\n", "wrapped by the author\n", "a: >\n  wrapped by\n  the author\n"],
    ["a: &kept old\nb: *kept\n", "new", "a: &kept new\nb: *kept\n"],
    ["{ a: old, b: 1 }\n", "x, y", '{ a: "x, y", b: 1 }\n'],
    ["a: # why\nb: 1\n", "new", "a: new # why\nb: 1\n"],
  ])("%j set to %j is %j", ([text, value, expected]) => expect(set(text, value)).toBe(expected));

  test("of a bare step gives it a colon", () => {
    expect(set("s:\n  - return # why\n", "x", ["s", 0, "return"])).toBe("s:\n  - return: x # why\n");
  });

  test("that is merged in is overridden where it is used", () => {
    expect(set("x: &x { k: 1 }\na:\n  <<: *x\n", 2, ["a", "k"])).toBe(
      "x: &x { k: 1 }\na:\n  <<: *x\n  k: 2\n",
    );
  });

  test("is written as YAML at its key's depth", () => {
    const edit = { kind: "write", path: ["a", "b"], source: "# why\nc: 1\nd: [2]" };
    expect(edited("a:\n    b: {} # kept\n    e: 1\n", edit)).toBe(
      "a:\n    b: # kept\n        # why\n        c: 1\n        d: [2]\n    e: 1\n",
    );
  });
});

describe("a step", () => {
  const SPACED = "s:\n  - one\n\n  # about two\n  - two\n\n  - three\n";

  test("is added with the spacing of its neighbours, and above their comments", () => {
    expect(edited(SPACED, { kind: "insert", path: ["s", 1], value: "new" })).toBe(
      "s:\n  - one\n\n  - new\n\n  # about two\n  - two\n\n  - three\n",
    );
  });

  test("is added with the file's own indent", () => {
    const edit = { kind: "insert", path: ["a", "s", 0], value: { if: { then: ["x"] } } };
    expect(edited("a:\n    t:\n    - x\n    s: []\n", edit)).toBe(
      "a:\n    t:\n    - x\n    s:\n    - if:\n          then:\n          - x\n",
    );
  });

  test("takes its comment along when it moves", () => {
    expect(edited(SPACED, { kind: "move", path: ["s", 1], to: ["s", 3] })).toBe(
      "s:\n  - one\n\n  - three\n\n  # about two\n  - two\n",
    );
  });

  test("leaves the comment above it, and no double gap, when it is deleted", () => {
    expect(edited(SPACED, { kind: "remove", path: ["s", 2] })).toBe(
      "s:\n  - one\n\n  # about two\n  - two\n",
    );
    expect(edited(SPACED, { kind: "remove", path: ["s", 1] })).toContain("# about two");
  });

  test("that is the last of its list leaves `[]`, or with `prune` no key", () => {
    const text = "a: 1\nelse:\n  - one\n";
    expect(edited(text, { kind: "remove", path: ["else", 0] })).toBe("a: 1\nelse: []\n");
    expect(edited(text, { kind: "remove", path: ["else", 0], prune: true })).toBe("a: 1\n");
  });
});

test.for([
  ["a: [\n", { kind: "set", path: ["a"], value: 1 }, /syntax error/],
  ["a: 1\n", { kind: "write", path: ["a"], source: "{ b" }, /not valid YAML/],
  ["x: &x [a]\ns: *x\n", { kind: "remove", path: ["s", 0] }, /anchor `&x`/],
  ["s:\n  - &x a\n  - *x\n", { kind: "remove", path: ["s", 0] }, /without its anchor/],
  ["s:\n  - &x a\n  - *x\n", { kind: "move", path: ["s", 1], to: ["s", 0] }, /without its anchor/],
  ["s:\n  - in: [a]\n", { kind: "move", path: ["s", 0], to: ["s", 0, "in", 0] }, /into itself/],
  ["s:\n  - a # why\nt: [b]\n", { kind: "move", path: ["s", 0], to: ["t", 0] }, /comments/],
  ["a: 1\nb: 2\n", { kind: "rename", path: ["a"], name: "b" }, /already/],
])("%j refuses %j", ([text, edit, reason]) => expect(() => applyEdit(text, edit)).toThrow(reason));

test("each line of a file with mixed endings keeps its own", () => {
  expect(savedAs("a\nnew\nb\nd\n", "\uFEFFa\r\nb\nc\nd\r\ne\r\n")).toBe("\uFEFFa\r\nnew\r\nb\nd\r\n");
});

test("two people's changes merge only if they are apart", () => {
  expect(merged("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\nd\n")).toBe("A\nb\nC\nd\n");
  expect(merged("a\nb\nc\n", "a\nB\nc\n", "a\nb\nC\n")).toBeUndefined();
  expect(merged("a\n", "a\nmine\n", "a\ntheirs\n")).toBeUndefined();
});
