import { DEFAULT_START, QUOTATION } from "../../../runtime/core/index.js";
import { apply, partsOf, withChildren, type Expression } from "../../3-ir/expression.js";
import { promptPartsOf, sectionOf, unquoted } from "../../3-ir/prompt.js";
import type { Step } from "../../3-ir/step.js";
import { inputLabels } from "../../3-ir/trust.js";
import { operandsOf, rulesOf, stepsIn, withBlocks } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { ProgramEquations, solve, type Solution } from "../../4-analyze/flows/index.js";
import { rootOf } from "../../4-analyze/flows/values.js";
import { Analysis } from "../../4-analyze/index.js";
import { withBodies } from "../rewriter.js";

type Parts = (string | Expression)[];

/**
 * Puts tags around the placeholders and the tools' results that may hold untrusted text. The tags are written text,
 * so the cache plan needs no special case. A program that declares no label and no rule keeps its prompts.
 */
export function withQuotations(analysis: Analysis): Analysis {
  const { program, configuredSteps } = analysis;
  const declares =
    program.workflows.some(({ labels }) => labels?.length) ||
    configuredSteps.some(({ step }) => rulesOf(step).length > 0);
  if (!declares || program.isQuoted) return analysis;
  const equations = new ProgramEquations(analysis, DEFAULT_START);
  const solution = solve(equations.entry);
  const bodies = program.workflows.map((workflow) => {
    const quoter = new Quoter(workflow, equations, solution);
    return workflow.body.map((step) => quoter.step(step));
  });
  return new Analysis({ ...withBodies(program, bodies), isQuoted: true }, analysis.start);
}

export function hasQuotations({ body }: Workflow): boolean {
  const steps = stepsIn(body);
  return (
    steps.some((step) => step.kind === "model" && step.quotedResults?.length) ||
    partsOf(steps.flatMap(operandsOf)).some((part) => unquoted(part) !== part)
  );
}

class Quoter {
  constructor(
    private readonly workflow: Workflow,
    private readonly equations: ProgramEquations,
    private readonly solution: Solution,
  ) {}

  step(step: Step): Step {
    if (step.kind === "assign" && step.target.variables[0]?.role === "prompt")
      return { ...step, value: this.prompt(step.value) };
    if (step.kind !== "model") return withBlocks(step, (block) => block.map((inner) => this.step(inner)));
    return {
      ...step,
      instruction: this.prompt(step.instruction),
      system: step.system && this.prompt(step.system),
      quotedResults: [...(this.solution.untrustedResults.get(step) ?? [])].toSorted(),
    };
  }

  private prompt(prompt: Expression): Expression {
    const [only, ...others] = promptPartsOf(prompt).filter((part) => typeof part !== "string" || part.trim());
    // A prompt that is all one value was put together elsewhere, and holds the author's own instructions.
    if (typeof only === "object" && others.length === 0 && !sectionOf(only) && !this.isUntrustedInput(only))
      return prompt;
    const parts = this.parts(prompt);
    return parts ? textOf([QUOTATION.note, ...parts], prompt) : prompt;
  }

  /** Undefined if nothing in it is quoted. */
  private parts(prompt: Expression): Parts | undefined {
    const given = promptPartsOf(prompt);
    const quoted = given.map((part) => (typeof part === "string" ? undefined : this.placeholder(part)));
    return quoted.some(Boolean) ? given.flatMap((part, index) => quoted[index] ?? part) : undefined;
  }

  private placeholder(part: Expression): Parts | undefined {
    const section = sectionOf(part);
    if (!section)
      return this.mayBeUntrusted(part)
        ? [QUOTATION.open, apply("quotable", [part], part.span), QUOTATION.close]
        : undefined;
    const written = section.kind === "conditional" ? section.whenTrue : section.element;
    const parts = this.parts(written);
    if (!parts) return undefined;
    const body = textOf(parts, written);
    if (section.kind === "conditional") return [{ ...section, whenTrue: body }];
    return [withChildren(part, (child) => (child === section ? { ...section, element: body } : child))];
  }

  private mayBeUntrusted(value: Expression): boolean {
    return this.equations.values
      .termsOf(value)
      .some(
        (term) =>
          term.kind === "cell" && !term.isVerdict && term.read && this.solution.untrustedReads.has(term.read),
      );
  }

  private isUntrustedInput(value: Expression): boolean {
    const root = rootOf(value);
    return root !== undefined && inputLabels(this.workflow, root.variable.name).untrusted;
  }
}

function textOf(parts: Readonly<Parts>, { span }: Expression): Expression {
  const joined: Parts = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (typeof part === "string" && typeof last === "string") joined[joined.length - 1] = last + part;
    else joined.push(part);
  }
  return { kind: "text", parts: joined, span };
}
