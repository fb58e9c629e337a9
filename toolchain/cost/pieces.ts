/** The sizes of the pieces of a request, in tokens. */

import { defaultSystemPrompt, SAVING_ADVICE, type ToolSpec } from "../../runtime/core/index.js";
import { textOf } from "../../compiler/1-parse/source.js";
import { jsonSchemaOf } from "../../compiler/3-ir/json-schema.js";
import type { ModelStep } from "../../compiler/3-ir/step.js";
import type { Visit } from "../../compiler/4-analyze/cost/visits.js";
import type { Piece, SymbolicRequest } from "../../compiler/5-optimize/cache/requests.js";
import { Formula } from "./formula.js";
import { tokensIn, type Scope } from "./scope.js";
import { DEFAULT_TOOLS, tokensOfTools } from "./tools.js";
import type { Unknowns } from "./unknowns.js";

interface Sizing {
  readonly visit: Visit;
  readonly scope: Scope;
  readonly tools: readonly ToolSpec[];
  readonly unknowns: Unknowns;
}

export function sizeOf(piece: Piece, { step, pieces }: SymbolicRequest, sizing: Sizing): Formula {
  const { visit, scope } = sizing;
  if (piece.text !== undefined) return Formula.of(tokensIn(piece.text));
  if (piece.value) return scope.tokensOf(piece.value);
  switch (piece.section) {
    case "tools":
      return piece === pieces[0]
        ? schemasOf(step, sizing)
        : Formula.of(step.output ? tokensIn(JSON.stringify(jsonSchemaOf(step.output.type))) : 0);
    case "system": {
      // A written system prompt has pieces before the one that ends it.
      const isDefault = pieces.filter(({ section }) => section === "system").length === 1;
      const { name, goal } = visit.workflow;
      const advice = visit.requestsOf(step).turns === 0 ? "" : SAVING_ADVICE;
      const written = defaultSystemPrompt(name, "").replace(SAVING_ADVICE, advice);
      return isDefault ? scope.tokensOf(goal).plus(tokensIn(written)) : Formula.ZERO;
    }
    case "examples": {
      const written = pieces.filter(isAsked).map(({ text = "" }) => text);
      return Formula.sum(step.examples.map(({ span }) => tokensIn(textOf(span) + written.join(""))));
    }
    case "attachments":
      return step.messages ? scope.tokensOf(step.messages) : Formula.ZERO;
    case "instruction":
    case "conversation":
      return Formula.ZERO;
  }
}

function schemasOf(step: ModelStep, { visit: { settings }, tools, unknowns }: Sizing): Formula {
  const names = settings.toolsOf(step);
  const modules = settings.submodulesOf(step).flatMap(({ tool }) => tool?.spec ?? []);
  const own = tokensOfTools(tools.filter((tool) => names?.includes(tool.name) ?? !tool.onlyWhenNamed));
  return (names ? Formula.of(own) : unknowns.declare(DEFAULT_TOOLS, own)).plus(tokensOfTools(modules));
}

/** Whether the piece belongs to the step's own message. */
export function isAsked({ section, isFile }: Piece): boolean {
  return section === "instruction" || isFile === true;
}
