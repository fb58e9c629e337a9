import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Run } from "../../../runtime/core/index.js";
import { loadWorkflow } from "../../support/load.js";
import { checkFiles, emitModules } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";

const shell = (text) => ({ tool: { name: "shell_run", arguments: { text } } });
const python = (code) => ({ tool: { name: "execute_python_code", arguments: { code } } });

/** Compiles one step. Gives a function from a value of `v` to the text that the tool is given. */
async function compile(step, type = "string") {
  const checked = checkFiles(workflow([step], { inputs: { v: type } }));
  const entry = loadWorkflow(await emitModules(checked));
  const textFor = async (v) => {
    let text;
    const perform = async ({ request }) => (([text] = Object.values(request.arguments)), { value: {} });
    const host = { perform, report() {}, env: () => v, overrides: {} };
    await entry.checked(Run.on(host as never), { v });
    return text;
  };
  return Object.assign(textFor, {
    codes: checked.found.map(({ code }) => code).filter((code) => !code.includes("unused")),
  });
}

const PIECES = [
  ...Array.from("'\"`\\$(){}[]<>|&;#*?~!=,- \t\n\ré😀a1"),
  ..."EOF,\nEOF\n,\nEOF_1\n,\nEOF),$(touch made),`touch made`,; touch made;,\\\n,$HOME,''',\"\"\",%s".split(
    ",",
  ),
];
const VALUES = [
  "",
  "EOF",
  "2",
  ...fc
    .sample(fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }), { seed: 7, numRuns: 30 })
    .map((parts) => parts.join("")),
  PIECES.join(""),
];

describe("bash reads a placeholder as data", () => {
  const bash = (input, cwd) =>
    spawnSync("bash", ["--norc", "-c", 'eval "$(cat)"'], { input, cwd, encoding: "utf8" });

  // Each prints what the second text says, with the value for `@`.
  test.for([
    ["printf '[%s]' {{v}}", "[@]"],
    ["printf '[%s]' '{{v}}' \"{{v}}\"", "[@][@]"],
    ["printf '[%s]' a{{v}}b 'a{{v}}b' \"a{{v}}b\" $'\\t{{v}}b'", "[a@b][a@b][a@b][\t@b]"],
    ["printf '[%s]' ${V} '${V}' \"${V}\"", "[@][@][@]"],
    ["printf '[%s]' \"$(printf %s. '{{v}}')$(printf %s. \"{{v}}\" {{v}})\"", "[@.@.@.]"],
    ["printf '[%s]' \"$(case a in a) printf %s. {{v}};; esac)\"", "[@.]"],
    ['x=1; y={{v}}; printf \'[%s]\' "$x{{v}}" "${{v}}" $x{{v}} "$y"', "[1@][$@][1@][@]"],
    ["printf '[%s]' {a,b{{v}}}", "[a][b@]"],
    ["printf '[%s]' {{v}}>&1", "[@]"],
    ["[[ {{v}} == {{v}} ]] && case {{v}} in {{v}}) printf same;; esac # {{v}}", "same"],
    ["cat <<< {{v}}", "@\n"],
    ['cat <<EOF\n{{v}}\n$((1 + 1)) "{{v}}" ${{v}}\nEOF', '@\n2 "@" $@\n'],
    ["cat <<'EOF' | cat\n{{v}}\n$x {{v}}\nEOF\necho after", "@\n$x @\nafter\n"],
    ["cat <<-'EOF'\n\t{{v}}\n\tEOF", "@\n"],
    ["printf %s \"$(cat <<'EOF'\n{{v}}.\nEOF\n)\"", "@."],
    ["bash -c 'printf %s \"$1\"' bash {{v}}", "@"],
    ['sh -ec \'printf "[%s]" {{v}} "{{v}}" "a {{v}}"\'', "[@][@][a @]"],
    ["bash -c \"printf '[%s]' '{{v}}' \\\"{{v}}\\\" a{{v}}\"", "[@][@][a@]"],
    ["cat <<EOF | sh\nprintf '[%s]' {{v}} '{{v}}'\nEOF", "[@][@]"],
    ["printf '[%s]' {{v}} | sh -c cat", "[@]"],
    ["printf '%s\\n' {{v}} | grep -c python", "0\n"],
    ['f() { local -r x={{v}}; printf %s "$x"; }; f', "@"],
    ["awk 'BEGIN { print \"<{{v}}>\" }'", "<@>\n"],
    ["echo a | sed 's/a/<{{v}}>/'", "<@>\n"],
    ['echo a | sed -E -e "s|x|y|; s|a|<{{v}}>|g"', "<@>\n"],
    ["printf %s. {{v}} | sed -z 's/^{{v}}[.]$/same/'", "same"],
    ["printf %s. {{v}} | sed -zE 's|^{{v}}[.]$|same|'", "same"],
    ["printf %s {{v}} | python3 -IS -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())'", "@"],
    ["true || awk -v x={{v}} 1 {{v}} || sed -e p {{v}}; echo sed {{v}} > /dev/null", ""],
    ["bash -euo pipefail -c 'printf %s {{v}}'", "@"],
    ["bash -s a {{v}} <<'EOF'\nprintf '[%s]' \"$2\" {{v}}\nEOF", "[@][@]"],
    ["bash <<EOF\nprintf '[%s]' {{v}} \"\\$((1 + 1)) {{v}}\"\nEOF", "[@][2 @]"],
    ["bash -c \"sh -c 'printf %s {{v}}'\"", "@"],
    ['python3 -IS -c "print(\'{{v}}\', {{v}}, \\"{{v}}\\")"', "@ @ @\n"],
    ['python3 -IS -W ignore - arg <<\'EOF\'\nprint("""{{v}}""", f\'{2} {{v}}\')\nEOF', "@ 2 @\n"],
    ["x=1; python3 -IS <<-EOF\n\tif $x:\n\t  print(r'{{v}}', {{v}})\n\tEOF", "@ @\n"],
  ])("%j", async ([command, printed], context) => {
    const { dir } = project(context);
    const textFor = await compile(shell(command));
    expect(textFor.codes).toEqual([]);
    // Python is slow to start, and the last value holds every piece.
    for (const value of command.includes("python3") ? VALUES.slice(-4) : VALUES) {
      const text = await textFor(value);
      expect(bash(text, dir).stdout, text).toBe(printed.split("@").join(value));
    }
    expect(readdirSync(dir)).toEqual([]);
  });

  test("a list is several words where it stands alone, and JSON elsewhere", async () => {
    const textFor = await compile(
      shell("x={{v}}; printf '<%s>' . {{v}} '{{v}}' \"{{v}}\" \"$x\" 'of {{v}}'"),
      "string[]",
    );
    const json = '["a b", "it\'s", ""]';
    expect(bash(await textFor(["a b", "it's", ""])).stdout).toBe(
      `<.>${"<a b><it's><>".repeat(3)}<${json}><of ${json}>`,
    );
    expect(bash(await textFor([])).stdout).toBe("<.><[]><of []>");
  });

  test("a command that is one placeholder is code", async () => {
    for (const text of ["{{v}}", "{{v}}\n", "${V}"])
      expect(bash(await (await compile(shell(text)))("echo a; echo b")).stdout).toBe("a\nb\n");
  });

  test("a value that needs no escape leaves the command as it was, so that a recorded call is found", async () => {
    const text = "cp {{v}} out/{{v}}.txt '{{v}}' \"a {{v}}\" > {{v}} <<'EOF'\n{{v}}\nEOF";
    expect(await (await compile(shell(text)))("a-1.md")).toBe(text.replaceAll("{{v}}", "a-1.md"));
  });

  test.for([
    "echo $(({{v}} + 1))",
    "[[ {{v}} -eq 2 ]] && echo 3",
    "a=(1 2 3); echo ${a[{{v}}]}",
    "echo {3..3..{{v}}}",
    "x=123; echo ${x:{{v}}}",
  ])("arithmetic takes only whole numbers: %s", async (command) => {
    const textFor = await compile(shell(command));
    expect(bash(await textFor("2")).stdout).toBe("3\n");
    await expect(textFor("a[$(touch made)]")).rejects.toThrow("not a whole number");
  });

  test("a terminal is sent no control character, and recalls no command", async () => {
    const textFor = await compile({ tool: { name: "term_send", arguments: { text: 'echo "{{v}}"' } } });
    expect(await textFor("a!b")).toBe('echo "a"\\!"b"');
    await expect(textFor("a\x15b")).rejects.toThrow("control character");
  });
});

test.for([
  ["print({{v}}, end='')", "@"],
  ["print('<{{v}}>', \"<{{v}}>\", end='')  # {{v}}", "<@> <@>"],
  ["print('''{{v}}''', \"\"\"{{v}}\"\"\", end='')", "@ @"],
  ["print(f'{1 + 1} {{v}}', r'\\d {{v}}', rf'''{2}\\d {{v}}''', end='')", "2 @ \\d @ 2\\d @"],
])("Python reads a placeholder as data: %j", async ([code, printed]) => {
  const textFor = await compile(python(code));
  expect(textFor.codes).toEqual([]);
  const input = (await Promise.all(VALUES.map(textFor))).join("\nprint(end='\\0')\n");
  const { stdout, stderr } = spawnSync("python3", ["-X", "utf8", "-"], { input, encoding: "utf8" });
  expect(stdout.split("\0"), stderr).toEqual(VALUES.map((value) => printed.split("@").join(value)));
});

test("a negative number keeps its sign under a Python power", async () => {
  const textFor = await compile(python("print({{v}} ** 2, {{v}})"), "integer");
  expect([await textFor(-3), await textFor(3)]).toEqual(["print((-3) ** 2, -3)", "print(3 ** 2, 3)"]);
});

test.for([
  ...[
    "eval echo {{v}}",
    "echo 'ls {{v}}' | bash",
    "echo 'ls {{v}}' | tee log | bash",
    "{ echo 'cd /'; echo 'ls {{v}}'; } | sh",
    "(printf 'print(%s)' {{v}}) | python3",
    "cat <<EOF | tr a b | sh\nls {{v}}\nEOF",
    "bash <(echo 'ls {{v}}')",
    "source <(echo 'ls {{v}}')",
    "eval \"$(echo 'ls {{v}}')\"",
    "echo '<?php f({{v}});' | php",
    "awk '{ print {{v}} }' file",
    "awk -F , '/{{v}}/' file",
    "awk '{ system(\"ls {{v}}\") }'",
    "sed -n '{{v}}p' file",
    "sed 's/a/{{v}}/e' file",
    "ls | xargs sed -i -e 1d -e '1i {{v}}'",
    "declare -i n={{v}}",
    "su builder -c 'ls {{v}}'",
    "ssh -p 22 host <<EOF\nls {{v}}\nEOF",
    "node -r ./setup.js -e \"f('{{v}}')\"",
    "sudo sh -ec 'eval {{v}}'",
    "sh -c '{{v}}'",
    "sh -c 'cd /tmp; {{v}}'",
    "python3 -c \"import os; os.system('ls {{v}}')\"",
    "node -e \"console.log('{{v}}')\"",
    "echo `echo {{v}}`",
    "echo $${x:-{{v}}}",
    "cd /tmp && {{v}}",
    "cat <<EOF\n$(echo '{{v}}')\nEOF",
    "echo '{{v}}",
  ].map(shell),
  ...["import os\n{{v}}", "x_{{v}} = 1", "import os\nos.system('ls {{v}}')"].map(python),
])("where no escape is safe, check warns and only a plain word passes: $tool.arguments", async (step) => {
  const textFor = await compile(step);
  expect(textFor.codes).toEqual(["placeholder-unsafe"]);
  expect(await textFor("word")).toContain("word");
  await expect(textFor("a; b")).rejects.toThrow("would be read as code");
  expect((await compile(step, "integer")).codes).toEqual([]);
});
