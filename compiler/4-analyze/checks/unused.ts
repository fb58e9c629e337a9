import { stepsIn } from "../../3-ir/walk.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { Analysis } from "../index.js";

/** Something reads each parameter. */
export function checkUnusedParameters({ program: { workflows }, liveness }: Analysis, report: Report): void {
  // One file may be several workflows, and a read in any of them counts.
  const read = new Set(
    workflows.flatMap(({ file, body }) =>
      liveness.readsOf(stepsIn(body)).map(({ variable }) => `${file.path}\n${variable.name}`),
    ),
  );
  for (const { file, parameters } of workflows) {
    for (const { variable, span, origin } of parameters) {
      if (origin !== "declared" || read.has(`${file.path}\n${variable.name}`)) continue;
      const isSetting = /^(system_prompt|enabled_tools|enabled_submodules|model|temperature)$/.test(
        variable.name,
      );
      const help = isSetting
        ? "A parameter is only data. A setting goes under `config`, and `system_prompt` at the top of the file."
        : "Use it, or remove it.";
      report("parameter-unused", span, `Nothing reads the parameter \`${variable.name}\`.`, { help });
    }
  }
}
