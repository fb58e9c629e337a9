import { reportFlow } from "../../flows/report.js";
import { flowsIn } from "../flows/index.js";
import type { Subject } from "./subject.js";

/** Untrusted text decides no call that acts, and no address of private data, without a guard. */
export function checkFlows({ chatbot, cells, start, hasNoErrors, report }: Subject): void {
  const { flows = [] } = (hasNoErrors && flowsIn(chatbot, cells, start)) || {};
  // One guard ends both flows into a function, so each place gets one warning.
  for (const [index, { site, ...found }] of flows.entries()) {
    if (flows[index - 1]?.site === site) continue;
    const { name } = site.function;
    const [shown, isActing] = [`\`${name}\``, found.flow === "acts"];
    const apart =
      site.caller === "model"
        ? `call ${shown} from a flow's step`
        : "have a workflow read the text, and return only enums, truth values and numbers";
    reportFlow(report, {
      ...found,
      tool: site.function,
      remedies: [
        apart,
        isActing ? `\`bind\` all arguments of ${shown}` : "`bind` the address",
        "say which calls to `allow`",
        `list ${shown} under \`approve\``,
      ],
      rewrites: [
        {
          title: `Ask a person before each call of ${shown}`,
          file: chatbot.file,
          isItem: true,
          path: ["approve"],
          value: name,
        },
      ],
    });
  }
}
