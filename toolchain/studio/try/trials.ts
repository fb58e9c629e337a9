/** From what the page says to a step with its values. */

import { choicesOf, isUnknown, showType } from "../../../compiler/3-ir/types.js";
import { literalOrText, messageOf, type Value } from "../../../runtime/core/index.js";
import { merged, readFileInputs } from "../../../runtime/hosts/files/index.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { mapTexts } from "../../../runtime/journal/search.js";
import { Secrets } from "../../../runtime/journal/secrets.js";
import { LoneStep } from "../../preview/alone.js";
import { modelStepsIn } from "../../preview/locate.js";
import { filesOf } from "../../preview/request.js";
import { loadProgram } from "../../system/load.js";
import type { Folder } from "../folder.js";
import type { Programs } from "../runs/programs.js";
import { textOf } from "../runs/text.js";
import { watchesFor } from "../runs/watches.js";
import type { Preview, Subject } from "./protocol.js";
import { valuesOf, type Recordings, type Visit } from "./recorded.js";
import { prepare, type Trial } from "./trial.js";

const MAX_VISITS = 2000;
const LABEL_LENGTH = 60;

/** All that can be known even if a value is wrong. */
export interface Opened {
  /** Throws if a value cannot be read. */
  readonly trial: () => Promise<Trial>;
  readonly preview: () => Promise<Preview>;
  readonly mask: (text: string) => string;
}

export class Trials {
  constructor(
    private readonly folder: Folder,
    private readonly programs: Programs,
    private readonly recordings: Recordings,
  ) {}

  async open(subject: Subject): Promise<Opened> {
    const { folder, recordings } = this;
    const { run } = subject;
    const drafts = Object.entries(subject.texts).map(
      ([name, text]) => [folder.editablePathOf(name), text] as const,
    );
    const { checked } = this.programs.compile(subject.file, new Map(drafts));
    const step = new LoneStep(checked.analysis, this.idOf(checked, subject.step));
    const visits = run === undefined ? [] : await recordings.visitsOf(run, step.located, checked.path);
    const visit = subject.visit === undefined ? visits[0] : visits.find(({ id }) => id === subject.visit);
    const recorded = visit ? valuesOf(visit, step.variables.keys()) : {};
    const typed = typedValues(step, subject.typed);
    const slice = step.given(
      [...step.variables.keys()].filter(
        (name) => Object.hasOwn(typed, name) || Object.hasOwn(recorded, name),
      ),
    );
    const sliced = { ...checked, analysis: slice.analysis };
    const { watches, probes } = watchesFor(sliced);
    const program = await loadProgram(sliced, probes);
    const { definition } = program.workflow;
    const isTurn = step.located.step.conversation !== undefined;
    const turns = run !== undefined && visit && isTurn ? await recordings.turnsBefore(run, visit) : undefined;

    const trial = async (): Promise<Trial> => {
      const sources =
        run === undefined
          ? new Map()
          : await recordings.sourcesOf(run, [recorded, (turns ?? []).flatMap(filesOf)]);
      const given = merged([
        { inputs: recorded, sources },
        await readFileInputs(definition, typed, { folder: folder.root }),
      ]);
      return { checked, step, slice, program, watches, given, turns: turns ?? [] };
    };
    const secrets = new Secrets(loadEnv(checked.path, ""), definition.keys);
    const mask = (text: string): string => secrets.mask(text);

    const preview = async (): Promise<Preview> => {
      const { request, version, reads, problem } = await trial()
        .then((made) => prepare(made, subject.model))
        .then(
          (prepared) => ({ ...prepared, problem: undefined }),
          (error: unknown) => ({
            request: undefined,
            version: undefined,
            reads: {},
            problem: messageOf(error),
          }),
        );
      const known = new Map(Object.entries({ ...reads, ...recorded }));
      const notes = [
        run !== undefined && !visit && "This run did not come to this step.",
        slice.lacksTurns &&
          !turns &&
          "The earlier turns of the conversation are left out. A run that made this request has them.",
      ];
      return {
        workflow: definition.name,
        variables: Array.from(step.variables, ([name, type]) => {
          const isMissing = slice.placeholders.includes(name);
          const value = isMissing ? undefined : known.get(name);
          const text = value === undefined ? undefined : textOf(mapTexts(value, mask), Infinity);
          return { name, type: showType(type), choices: choicesOf(type), text, isMissing };
        }),
        visits: labelled(visits.slice(0, MAX_VISITS), [...step.variables.keys()], mask),
        request,
        version,
        problem,
        notes: notes.filter((note) => note !== false),
      };
    };
    return { trial, preview, mask };
  }

  private idOf({ analysis }: Trial["checked"], { file, from, to, id }: Subject["step"]): string {
    const path = this.folder.pathOf(file);
    const inside = modelStepsIn(analysis.program).filter(
      ({ step: { span } }) => span.file.path === path && from <= span.start && span.start < to,
    );
    // The steps of its `on_error` come after it. A module may be called in several places.
    const ways = inside.filter(({ step }) => step.span.start === inside[0]?.step.span.start);
    const found = ways.find((each) => each.id === id) ?? ways[0];
    if (!found) throw new Error("The program never comes to this step.");
    return found.id;
  }
}

/** The run converts a text to its variable's type. With no type, it is read as a step's reply is. */
function typedValues({ variables }: LoneStep, typed: Subject["typed"]): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(typed).flatMap(([name, text]) => {
      const type = variables.get(name);
      return type ? [[name, isUnknown(type) ? literalOrText(text) : text]] : [];
    }),
  );
}

/** Each by a variable that tells it from the others. */
function labelled(
  visits: readonly Visit[],
  names: readonly string[],
  mask: (text: string) => string,
): Preview["visits"] {
  const name = names.find((each) =>
    visits.some(({ values }) => values.get(each) !== visits[0]?.values.get(each)),
  );
  return visits.map((visit) => {
    const text = name === undefined ? "" : mask(textOf(valuesOf(visit, [name])[name] ?? ""));
    return { id: visit.id, label: text.slice(0, LABEL_LENGTH) };
  });
}
