import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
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
    lineNumbers(),
    drawSelection(),
    highlightSpecialChars(),
    bracketMatching(),
    search({ top: true }),
    syntaxHighlighting(classHighlighter),
    keymap.of([...defaultKeymap, ...searchKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
  ];
}

export function yamlEditor(file: string, text: string, onUpdate: (change: ViewUpdate) => void): EditorView {
  return new EditorView({
    doc: text,
    extensions: [
      lintGutter(),
      basics(`YAML of ${file}`),
      yaml(),
      indentUnit.of(/^ {2,8}(?=[^\s#])/m.exec(text)?.[0] ?? "  "),
      history(),
      keymap.of([...historyKeymap, ...lintKeymap, indentWithTab]),
      tooltips({ parent: document.body }),
      highlights,
      placeholders,
      EditorView.updateListener.of(onUpdate),
    ],
  });
}

export function typeScriptViewer(text: string, parent: Element): EditorView {
  const extensions = [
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
