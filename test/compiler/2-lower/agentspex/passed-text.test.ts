import { expect, test } from "vitest";
import { project, workflow } from "../../../support/project.js";

const call = (module, z, save_as) => ({ call: { module, parameters: { z }, save_as } });
const module = (steps) => workflow(steps, { parameters: { z: "${Z}" } });
const testing = (value) => module([{ set_variable: { name: "holds", value } }, { return: "holds" }]);

test("a declared string stays text in a module's untyped parameter, for that caller alone", async (context) => {
  const files = {
    "workflow.yaml": workflow(
      [
        { task: { instruction: "Which number?", save_as: "reply" } },
        call("seven.yaml", "{{a}}", "direct"),
        call("relay.yaml", "{{a}}", "relayed"),
        call("relay.yaml", "{{reply}}", "untyped"),
        call("same.yaml", "{{a}}", "back"),
        call("seven.yaml", "{{back}}", "returned"),
        { return: "{{direct}} {{relayed}} {{returned}} {{untyped}}" },
      ],
      { inputs: { a: "string" } },
    ),
    "seven.yaml": testing("{{z}} == '7'"),
    "relay.yaml": module([call("seven.yaml", "{{z}}", "verdict"), { return: "{{verdict}}" }]),
    "same.yaml": module([{ return: "{{z}}" }]),
  };
  const { result, stderr } = await project(context, files).run(() => "007", { args: ["--param", "a=007"] });
  expect(result, stderr).toBe("False False False True");
});

test("so do the items of a list, and the fields of a fan-out's rows", async (context) => {
  const files = {
    "workflow.yaml": workflow(
      [
        call("among.yaml", "{{codes}}", "among"),
        { parallel: { module: "seven.yaml", parameters_list: "{{rows}}", save_results_as: "each" } },
        { return: "{{among}} {{each}}" },
      ],
      { inputs: { codes: "string[]", rows: [{ z: "string" }] } },
    ),
    "seven.yaml": testing("{{z}} == '7'"),
    "among.yaml": testing("any(code == '7' for code in {{z}})"),
  };
  const args = ["--param", 'codes=["007"]', "--param", 'rows=[{"z": "007"}, {"z": "7"}]'];
  const { result, stderr } = await project(context, files).run(() => "", { args });
  expect(result, stderr).toBe('False {"result_1": false, "result_2": true}');
});
