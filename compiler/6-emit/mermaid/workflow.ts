import { show } from "../../../runtime/core/index.js";
import { textOf } from "../../1-parse/source.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression } from "../../3-ir/expression.js";
import type { Block, Step } from "../../3-ir/step.js";
import { modulesOf, reachable, savedBy } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Analysis } from "../../4-analyze/index.js";
import { criticalPath, modelStepsOn } from "../../5-optimize/critical-path.js";
import { scheduled } from "../../5-optimize/scheduled.js";
import { labelled, nodeText, subgraph, type Shape } from "./text.js";

/** An arrow whose end is the next node that is drawn. */
interface Arrow {
  readonly from: string;
  readonly label?: string;
}

interface Loop {
  readonly head: string;
  readonly breaks: Arrow[];
}

/** A Mermaid flowchart of a program as it runs, with one box for each file, and its critical path in bold. */
export function emitGraph(analysis: Analysis): string {
  const { entry, workflows } = scheduled(analysis).program;
  const chart = new Chart(workflows);
  const boxes = workflows.flatMap((workflow) => chart.draw(workflow));
  const path = criticalPath(entry);
  const count = modelStepsOn(path);
  const legend = `  legend["critical path: ${count} model ${count === 1 ? "step" : "steps"} in a row, with each loop counted once"]`;
  const marked = [...new Set(path)].flatMap((step) => chart.nodes.get(step) ?? []);
  const style = [
    legend,
    "  classDef critical stroke:#d9480f,stroke-width:4px",
    `  class ${[...marked, "legend"].join(",")} critical`,
  ];
  return ["flowchart TD", ...boxes, ...chart.calls, ...(count > 0 ? style : []), ""].join("\n");
}

class Chart {
  readonly calls: string[] = [];
  readonly nodes = new Map<Step, string>();
  private lines: string[] = [];
  private count = 0;

  constructor(private readonly workflows: readonly Workflow[]) {}

  draw(workflow: Workflow): string[] {
    this.lines = [];
    this.block(workflow.body, [{ from: this.node("end", "start", []) }]);
    return subgraph(this.idOf(workflow), workflow.name, this.lines);
  }

  private block(block: Block, into: Arrow[], loop?: Loop): Arrow[] {
    return reachable(block).reduce((arrows, step) => this.step(step, arrows, loop), into);
  }

  private step(step: Step, into: Arrow[], loop: Loop | undefined): Arrow[] {
    const fan = (from: string, branches: readonly (readonly [string | undefined, Block])[]): Arrow[] =>
      branches.flatMap(([label, block]) => this.block(block, [{ from, label }], loop));
    const work = (shape: Shape, title: string): Arrow[] => [{ from: this.work(step, shape, title, into) }];
    switch (step.kind) {
      case "model":
        return work(
          "work",
          `${step.conversation ? "step" : "task"}: ${written(step.name ?? step.instruction)}`,
        );
      case "tool":
        return work("work", `tool: ${step.tool.name}`);
      case "call":
        return work(
          "module",
          `call: ${step.selector ? written(step.selector) : [...step.modules.keys()].join()}`,
        );
      case "input":
        return work("person", "input");
      case "wait":
        return work("person", `wait: ${written(step.value)}`);
      case "assign":
        return step.isImplicit ? into : work("work", "set");
      case "contract":
        return work("work", `${step.role} ${step.text}`);
      case "now":
      case "output":
      case "yield":
        return into;
      case "if":
        return fan(this.node("choice", written(step.condition), into), [
          ["yes", step.whenTrue],
          ["no", step.whenFalse],
        ]);
      case "switch":
        return fan(this.node("choice", written(step.subject), into), [
          ...step.cases.map(({ name, body }) => [name, body] as const),
          ["default", step.otherwise],
        ]);
      case "parallel": {
        const ends = fan(
          this.node("loop", "parallel", into),
          step.branches.map((branch) => [undefined, branch]),
        );
        return [{ from: this.node("loop", "join", ends) }];
      }
      case "try": {
        const ends = this.block(step.body, into, loop);
        const failures = ends.map(({ from }) => ({ from, label: step.isForTimeout ? "timeout" : "error" }));
        return [...ends, ...this.block(step.handler, failures, loop)];
      }
      case "while":
      case "each": {
        const label =
          step.kind === "while"
            ? `while ${written(step.condition)}`
            : `${step.concurrency ? "at once for" : "for"} ${step.variable.name} in ${written(step.source)}`;
        const inner: Loop = { head: this.node("loop", label, into), breaks: [] };
        this.connect(this.block(step.body, [{ from: inner.head }], inner), inner.head);
        return [{ from: inner.head, label: "done" }, ...inner.breaks];
      }
      case "break":
        loop?.breaks.push(...into);
        return [];
      case "continue":
        if (loop) this.connect(into, loop.head);
        return [];
      case "return":
        this.node("end", step.isImplicit ? "end" : `return ${written(step.value)}`, into);
        return [];
      case "fail":
        this.node("end", "fail", into);
        return [];
    }
  }

  private work(step: Step, shape: Shape, title: string, into: Arrow[]): string {
    const saved = savedBy(step)
      ?.variables.filter(({ role }) => role === "named")
      .map(({ name }) => name)
      .join(", ");
    const node = this.node(shape, title, into, saved);
    this.nodes.set(step, node);
    this.calls.push(...modulesOf(step).map(({ module }) => `  ${node} -.-> ${this.idOf(module)}`));
    return node;
  }

  private node(shape: Shape, label: string, into: readonly Arrow[], saved?: string): string {
    const id = `n${(this.count += 1)}`;
    this.lines.push(nodeText(id, shape, label, saved));
    this.connect(into, id);
    return id;
  }

  private connect(arrows: readonly Arrow[], to: string): void {
    for (const { from, label } of arrows) this.lines.push(`${from} -->${labelled(label)} ${to}`);
  }

  private idOf(workflow: Workflow): string {
    return `file${this.workflows.indexOf(workflow) + 1}`;
  }
}

function written(expression: Expression): string {
  const constant = constantOf(expression);
  return constant === undefined ? textOf(expression.span) : show(constant);
}
