import { defaultKeymap, indentWithTab } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap, type Action, type Diagnostic } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, StateEffect, StateField, type Extension } from "@codemirror/state";
import {
  Decoration,
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  MatchDecorator,
  tooltips,
  ViewPlugin,
  type DecorationSet,
  type ViewUpdate,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Problem } from "../../toolchain/studio/protocol.js";
import { QUOTED_NAME } from "../shell/messages.js";
import { completion } from "./completions.js";

/** Replaces the marks of the selected step and variable. */
export const setHighlights = StateEffect.define<DecorationSet>();

const highlights = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) =>
    effects.findLast((effect) => effect.is(setHighlights))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

const placeholder = new MatchDecorator({
  regexp: /\{\{ *[\p{L}_][\p{L}\p{N}_.-]* *\}\}|\$\{[^}\n]+\}/gu,
  decoration: Decoration.mark({ class: "cm-template" }),
});

const placeholders = ViewPlugin.define(
  (view) => ({
    marks: placeholder.createDeco(view),
    update(change: ViewUpdate) {
      this.marks = placeholder.updateDeco(change, this.marks);
    },
  }),
  { decorations: ({ marks }) => marks },
);

function basics(label: string): Extension {
  return [
    drawSelection(),
    highlightSpecialChars(),
    bracketMatching(),
    search({ top: true }),
    syntaxHighlighting(classHighlighter),
    keymap.of([...defaultKeymap, ...searchKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
  ];
}

type OnUpdate = (change: ViewUpdate) => void;

/** It has no history of its own: the page keeps one for all files. */
function editable(file: string, label: string, onUpdate: OnUpdate): Extension {
  return [
    basics(label),
    completion(file),
    keymap.of(lintKeymap),
    tooltips({ parent: document.body }),
    placeholders,
    EditorView.updateListener.of(onUpdate),
  ];
}

export function yamlEditor(file: string, text: string, onUpdate: OnUpdate): EditorView {
  return new EditorView({
    doc: text,
    extensions: [
      lintGutter(),
      lineNumbers(),
      editable(file, `YAML of ${file}`, onUpdate),
      yaml(),
      indentUnit.of(/^ {2,8}(?=[^\s#])/m.exec(text)?.[0] ?? "  "),
      keymap.of([indentWithTab]),
      highlights,
    ],
  });
}

export function promptEditor(file: string, text: string, onUpdate: OnUpdate): EditorView {
  return new EditorView({
    doc: text,
    extensions: [editable(file, `Text of ${file}`, onUpdate), EditorView.lineWrapping],
  });
}

export function typeScriptViewer(text: string, parent: Element): EditorView {
  const extensions = [
    lineNumbers(),
    basics("Emitted TypeScript"),
    javascript({ typescript: true }),
    EditorState.readOnly.of(true),
  ];
  return new EditorView({ doc: text, extensions, parent });
}

export function diagnosticsOf(problems: readonly Problem[], length: number): Diagnostic[] {
  return problems.map(({ from, to, severity, code, message, help, replacement }) => ({
    from: Math.min(from, length),
    to: Math.min(to, length),
    severity: severity === "note" ? "info" : severity,
    source: code,
    message,
    renderMessage: () => withCode(help ? `${message}\n${help}` : message),
    actions: replacement === undefined ? [] : [fixWith(replacement)],
  }));
}

function fixWith(insert: string): Action {
  return { name: "Fix", apply: (view, from, to) => view.dispatch({ changes: { from, to, insert } }) };
}

function withCode(text: string): Node {
  const holder = document.createElement("span");
  for (const [index, textContent] of text.split(QUOTED_NAME).entries())
    holder.append(Object.assign(document.createElement(index % 2 === 1 ? "code" : "span"), { textContent }));
  return holder;
}
