import { expect } from "vitest";
import { parse } from "yaml";
import { applyEdit } from "../../toolchain/yaml-edit/index.js";
import { plainText, savedAs } from "../../toolchain/yaml-edit/line-endings.js";
import { sourceOf } from "../../studio/edit/source.js";
import { outlineOf } from "../../studio/outline/index.js";
import { itemsUnder } from "../../studio/outline/outline.js";

const TEXTS = [
  "plain",
  "no",
  "12",
  "a: b # c",
  '{{x}} it\'s "so"',
  "two\nlines",
  " padded ",
  "",
  "[a, b]",
  "é😀\\",
];

/** Every edit that the page can make of a file, each with the range of the text that it may touch. */
export function editsOf(saved) {
  const items = itemsUnder(outlineOf(plainText(saved)).root);
  const lanes = items
    .flatMap((owner) => owner.lanes.map((lane) => ({ ...lane, owner })))
    .filter(({ role }) => role !== "agent");
  const slots = lanes.flatMap((lane) =>
    [...Array(lane.items.length + 1).keys()].map((index) => ({ lane, to: [...lane.path, index] })),
  );
  const steps = lanes.flatMap((lane) => lane.items.map((item) => ({ item, prune: lane.isOptional })));
  const fields = items.flatMap(({ body: { path, node } }) =>
    (node.entries ?? []).map((entry) => ({ ...entry, path: [...path, entry.key.text], map: node })),
  );
  const own = ({ key, node }) => ({
    from: key.span.start,
    to: node.span.start + node.span.file.text.slice(node.span.start, node.span.end).trimEnd().length,
  });
  const texts = fields.filter(({ node }) => typeof node.value === "string");
  const isInside = ({ lane }, { path }) => path.every((part, index) => lane.path[index] === part);
  return {
    insert: slots.map(({ to }) => ({
      edit: { kind: "insert", path: to, value: { task: { instruction: "new" } } },
    })),
    duplicate: steps.map(({ item }) => ({ edit: { kind: "duplicate", path: item.path } })),
    remove: steps.map(({ item, prune }) => ({ edit: { kind: "remove", path: item.path, prune }, own: item })),
    move: steps.flatMap(({ item, prune }) =>
      slots
        .filter((slot) => slot.lane.role === item.role && !isInside(slot, item))
        .map(({ to }) => ({ edit: { kind: "move", path: item.path, to, prune }, own: item })),
    ),
    set: texts.flatMap((field) =>
      [...TEXTS, `${field.node.value} more`, field.node.value.replace(/\w+/, "other\nword")].map((value) => ({
        edit: { kind: "set", path: field.path, value },
        own: own(field),
      })),
    ),
    addKey: fields.flatMap(({ path }) =>
      [7, "two\nlines", { a: ["b"] }].map((value) => ({
        edit: { kind: "set", path: [...path.slice(0, -1), "extra", "inner"], value },
      })),
    ),
    removeKey: fields
      .filter(
        ({ map, path }) =>
          map.entries.length > 1 && path.at(-1) !== "workflow" && typeof path.at(-2) !== "number",
      )
      .map((field) => ({ edit: { kind: "remove", path: field.path }, own: own(field) })),
    rewrite: fields.map((field) => ({
      edit: { kind: "write", path: field.path, source: sourceOf(field.node) },
      own: own(field),
      isSame: true,
    })),
  };
}

/** Makes an edit as the page does, and holds the result against the same edit of the plain data. */
export function expectMinimal(saved, { edit, own, isSame }) {
  const text = plainText(saved);
  const after = savedAs(applyEdit(text, edit).text, saved);
  // As text, so that the order of keys counts. A list that has a comment is not pruned, so either way will do.
  const print = (data) =>
    JSON.stringify(data, (key, value) =>
      edit.prune && key === edit.path.at(-2) && value.length === 0 ? undefined : value,
    );
  expect(print(read(after))).toBe(print(isSame ? read(saved) : edited(read(saved), edit)));
  expect(after.startsWith("\uFEFF")).toBe(saved.startsWith("\uFEFF"));
  expect(after.endsWith("\n")).toBe(saved.endsWith("\n"));
  if (!/(?<!\r)\n/.test(saved)) expect(after).not.toMatch(/(?<!\r)\n/);

  const lineAt = (offset) => text.slice(0, offset).split("\n").length - 1;
  const lines = plainText(saved).split("\n");
  const [first, last] = own ? [lineAt(own.from), lineAt(own.to)] : [];
  const isOwn = (index) => first <= index && index <= last;
  const isAboveOwn = (index) => /^\s*#/.test(lines[index]) && (isOwn(index + 1) || isAboveOwn(index + 1));
  // A list that is left empty changes the line of its key, and a line of brackets is shared by all that is in them.
  const above = lines.findLastIndex((line, index) => index < first && !/^\s*(#.*)?$/.test(line));
  const isEmptied = (index) =>
    index === above && typeof edit.path.at(-1) === "number" && edit.path.at(-1) === 0;
  const isShared = (line) => /[[\]{}]|break,/.test(line.replace(/"[^"]*"|#.*|\{\{\w+\}\}/g, ""));
  const isOthers = (line, index) =>
    line.trim() !== "" &&
    !isOwn(index) &&
    !(edit.kind === "move" && isAboveOwn(index)) &&
    !isEmptied(index) &&
    !isShared(line);
  const kept = lines.filter(isOthers);
  let next = 0;
  for (const line of plainText(after).split("\n")) if (line === kept[next]) next += 1;
  expect(kept.slice(next, next + 1), "a line that is not the edit's own has changed").toEqual([]);

  const isDeleted = (index) => edit.kind === "remove" && isOwn(index);
  const notes = lines.flatMap((line, index) =>
    isDeleted(index) ? [] : (line.match(/# note w\d+\b/g) ?? []),
  );
  expect(
    notes.filter((note) => !new RegExp(`${note}\\b`).test(after)),
    "a comment is lost",
  ).toEqual([]);
  return after;
}

function read(saved) {
  return parse(plainText(saved).replace(/\n?$/, "\n"), { schema: "failsafe" });
}

function edited(data, { kind, path, to, value }) {
  const at = (parts, last) =>
    parts.reduce((node, part, index) => (node[part] ||= index === parts.length - 1 ? last : {}), data);
  const [above, key] = [path.slice(0, -1), path.at(-1)];
  const holder = at(above, typeof key === "number" ? [] : {});
  if (kind === "set") holder[key] = typeof value === "number" ? String(value) : value;
  else if (kind === "insert") holder.splice(key, 0, value);
  else if (kind === "duplicate") holder.splice(key, 0, holder[key]);
  else if (typeof key === "string") delete holder[key];
  else {
    const [item, hole] = [holder[key], Symbol("hole")];
    const target = kind === "move" && at(to.slice(0, -1), []);
    holder[key] = hole;
    if (target) target.splice(to.at(-1), 0, item);
    holder.splice(holder.indexOf(hole), 1);
  }
  return data;
}
