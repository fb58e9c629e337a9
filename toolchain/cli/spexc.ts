import { Command, CommanderError, Option } from "commander";
import { FORMATS } from "../../compiler/diagnostics/formats/index.js";
import manifest from "../../package.json" with { type: "json" };
import { printable } from "../../runtime/hosts/display.js";
import { EXIT, UsageError } from "../../runtime/hosts/exit.js";
import { withEvalFlags } from "./flags/eval.js";
import { withOptimizeFlags } from "./flags/optimize.js";
import { withServeFlags, withWorkerFlags } from "./flags/serve.js";
import { positive, repeated, upTo, wholeNumber, withStartFlags, withToolFlags } from "./flags/shared.js";
import { heavyCommand } from "./import.js";

// Each command's code is loaded when it is run, so that `check` pays for neither ts-morph nor esbuild.

const program = new Command("spexc")
  .description("Compiles YAML agent programs to TypeScript, and finds their mistakes before a model is paid.")
  .version(manifest.version)
  .enablePositionalOptions()
  .exitOverride();

const reporting = (command: Command): Command =>
  command
    .argument("[path...]", "program files, or folders of them", ["."])
    .option("--strict", "fail on warnings too")
    .addOption(new Option("--format <format>", "how to report").choices(FORMATS).default("pretty"));

program
  .command("new")
  .description("write a starter workflow with its test, or have a model write one for a job")
  .argument("[name-or-job...]", "one word names the starter, and several describe a job")
  .option("--out <file>", "where to save the workflow")
  .option("--model <name>", "the model that writes it")
  .option("--tries <n>", "the most drafts to ask for (default: 5)", positive)
  .addOption(
    new Option("--skill [folder]", "write a skill for coding agents instead, in this folder of skills")
      .preset(".agents/skills")
      .conflicts(["out", "model", "tries"]),
  )
  .action(heavyCommand("new"));

const costOption = (flags: string, about: string): Option => new Option(flags, about).implies({ cost: true });

withStartFlags(reporting(program.command("check")))
  .description("report the mistakes in programs")
  .option("--flows", "list which inputs and tools are untrusted or private, act or can send, and why")
  .option("--cost", "print the most model calls that each workflow can make, and estimate its dollars")
  .addOption(
    costOption("--assume <name=number>", "give one of the estimate's unknowns a value").argParser(repeated),
  )
  .addOption(costOption("--runs <folder>", "take the unknowns from a recorded run, or a folder of runs"))
  .addOption(costOption("--against <ref>", "print the change in cost from a git revision, as Markdown"))
  .option("--max-calls <n>", "fail if a program can make more model calls than this", wholeNumber)
  .action(async (paths, options) =>
    options.cost
      ? await heavyCommand("cost")(paths, options)
      : finish((await import("./check.js")).checkCommand(paths, options)),
  );

reporting(program.command("build"))
  .description("write TypeScript modules, Lean theorems, and a bundle that runs with node")
  .option("--out-dir <folder>", "where to write", "generated")
  .addOption(
    new Option("--check", "write nothing, and fail if the committed output is stale").conflicts("watch"),
  )
  .option("--watch", "build again whenever a source changes")
  .action(async (paths, options) => finish(await (await import("./build.js")).buildCommand(paths, options)));

withStartFlags(reporting(program.command("verify")))
  .description("have Lean check the programs' theorems, and those of any .lean files among the paths")
  .option("--max-calls <n>", "prove this bound on model calls, in place of the program's own", wholeNumber)
  .option("--tools <names>", "prove that only these tools are called, with commas between them", (names) =>
    names.split(/[\s,]+/).filter((name) => name !== ""),
  )
  .addOption(
    new Option("--run <folder>", "check a recorded run of one of the programs").conflicts([
      "maxCalls",
      "tools",
    ]),
  )
  .action(async (paths, options) =>
    finish(await (await import("./verify.js")).verifyCommand(paths, options)),
  );

program
  .command("run")
  .description("build a program and run it; `spexc run FILE --help` lists its inputs and flags")
  .argument("<file>", "the program")
  .argument("[flags...]", "passed to the program")
  .passThroughOptions()
  .action(async (file, flags) => await (await import("./run.js")).runCommand(file, flags));

withToolFlags(program.command("prompt"), "read-only")
  .description("print what a model step would send, with its tokens and cost, and call nothing")
  .argument("<file>", "the workflow")
  .argument("[step]", "the step's name, `save_as` or id, which may be left out if only one asks a model")
  .option("--param <name=value>", "set an input, or a variable that an earlier step would set", repeated)
  .option("--params <file>", "set those from a JSON or YAML file")
  .option("--run <run>", "take the values of a recorded run, by its folder or id")
  .addOption(new Option("--model <name>", "use this model").conflicts("run"))
  .option("--json", "print JSON")
  .action(heavyCommand("prompt"));

withEvalFlags(program.command("eval"))
  .description(
    "score a workflow on a data set, compare it with baselines and across models, and gate on the score",
  )
  .action((file, data, flags: { temporal?: string }) =>
    heavyCommand(flags.temporal === undefined ? "eval" : "temporal-eval")(file, data, flags),
  );

withOptimizeFlags(program.command("optimize"))
  .description("search for better examples and instructions, and cheaper models, and print the changes")
  .action(heavyCommand("optimize"));

reporting(program.command("test"))
  .description("run the tests in x.test.yaml against x.yaml, with no key and no network")
  .option("--filter <text>", "run only the tests whose names contain this")
  .option("--junit <file>", "write JUnit XML")
  .addOption(
    new Option("--min-coverage <percent>", "fail if the tests reach less of the steps and branches")
      .argParser(upTo(100))
      .conflicts("filter"),
  )
  .option("--keep", "keep each test's run folder")
  .optionsGroup("Simulations:")
  .option("--simulate", "also run the chatbots' simulations, which call real models")
  .option("--model <model>", "the chatbot's model (default: its own)")
  .option("--customer-model <model>", "the model that plays the customer (default: the chatbot's)")
  .option("--repeat <n>", "play each simulation this many times", positive)
  .option("--save-failures", "add a dialogue that fails to its file, as an ordinary test")
  .option("--budget-usd <n>", "stop once the simulations have cost this many dollars")
  .option("--budget-tokens <n>", "stop once they have used this many tokens")
  .option("--budget-calls <n>", "stop before they make more model calls than this")
  .action(heavyCommand("test"));

withServeFlags(program.command("serve"))
  .description("offer workflows as an HTTP API or as MCP tools, and hold chatbots' conversations")
  .action((paths, flags: { temporal?: string }) =>
    heavyCommand(flags.temporal === undefined ? "serve" : "temporal-serve")(paths, flags),
  );

withWorkerFlags(program.command("worker"))
  .description("do the work of `spexc run --temporal` and `spexc serve --temporal`")
  .action(heavyCommand("worker"));

const runs = program
  .command("runs")
  .description(
    "list runs, show one as a tree, answer one, send it an event, save it as a test, upgrade or remove runs",
  );

const withStore = (command: Command): Command =>
  command.option("--store <store>", "look in this folder, postgres://… or s3://…");

withStore(runs.command("list", { isDefault: true }))
  .description("list the runs in a folder, newest last")
  .argument("[folder]", "a folder of runs (default: .spexc/runs), or one run to show")
  .option("--json", "print JSON")
  .action(heavyCommand("runs"));

withStore(runs.command("show"))
  .description("show a run's steps as a tree, with tokens, cost and time")
  .argument("[run]", "its folder or id (default: the latest)")
  .option("--depth <n>", "show this many levels", wholeNumber)
  .option("--json", "print JSON")
  .action(heavyCommand("runs"));

withStore(runs.command("answer"))
  .description("answer a question of a paused run, which uses the answer when it is resumed")
  .argument("<run>", "its folder or id")
  .argument("<question>", "the question's id, which may be left out if only one waits")
  .argument("[answer]", "the text, or yes or no, or repeat or unknown")
  .action(heavyCommand("runs"));

withStore(runs.command("send"))
  .description("send an event to a run that is paused or running")
  .argument("<run>", "its folder or id")
  .argument("<event>", "the event's name")
  .argument("[json]", "its payload, or - to read that from standard input (default: {})")
  .option("--key <key>", "an idempotency key: a second event with it is not stored")
  .action(heavyCommand("runs"));

withStore(runs.command("save"))
  .description("add a recorded run to a workflow's tests, or to a data set, with its secrets masked")
  .argument("<run>", "its folder or id")
  .argument("<file>", "x.test.yaml beside x.yaml, or a .jsonl file")
  .option("--name <name>", "the test's name, or the row's id (default: the run's id)")
  .action(heavyCommand("save"));

withStore(runs.command("prune"))
  .description("remove old runs that have finished")
  .argument("[folder]", "a folder of runs (default: .spexc/runs)")
  .requiredOption("--older-than <age>", "the time since a run last wrote anything, such as 30d")
  .option(
    "--status <status,...>",
    "remove these in place of done, partial and failed: also paused, interrupted, crashed or unreadable",
  )
  .option("--dry-run", "only say which would go")
  .option("--json", "print JSON")
  .action(heavyCommand("runs"));

withStore(runs.command("erase"))
  .description("erase one conversation of a chatbot, with its files and timers")
  .argument("<chatbot>", "its name, or the folder of its conversations")
  .argument("<conversation>", "the conversation's name or sender")
  .action(heavyCommand("runs"));

withStore(runs.command("upgrade"))
  .description("move a running server's runs and conversations to its current programs, where that is safe")
  .argument("[id...]", "the ids of runs or the senders of conversations (default: all on an earlier program)")
  .option("--data-dir <folder>", "the server's folder", ".spexc/server")
  .option("--dry-run", "only say which can move")
  .option("--json", "print JSON")
  .action(heavyCommand("runs"));

program
  .command("lock")
  .description("start the programs' MCP servers, and record their tools for `check` and `build`")
  .argument("<path...>", "program files, or folders of them")
  .option("--check", "write nothing, and fail if a lock file is stale")
  .action(async (paths, options) => finish(await (await import("./lock.js")).lockCommand(paths, options)));

program
  .command("login")
  .description("sign in to a program's hosted MCP servers")
  .argument("<file>", "the program")
  .argument("[server]", "one of its servers")
  .option("--forget", "delete the stored tokens instead")
  .action(heavyCommand("login"));

program
  .command("graph")
  .description("print a program as a Mermaid flowchart")
  .argument("<file>", "the program")
  .action(async (file) => finish((await import("./graph.js")).graphCommand(file)));

program
  .command("studio")
  .description("see, edit and debug programs in a browser")
  .argument("[path]", "the folder to serve, or a program in it", ".")
  .option("--port <n>", "the port to listen on (default: a free one)", upTo(65_535))
  .option("--store <location>", "show the runs in this folder, postgres://… or s3://…")
  .option("--server <address>", "send answers to this `spexc serve`, with SPEXC_TOKEN")
  .action(heavyCommand("studio"));

program
  .command("schema")
  .description("print the JSON Schema of workflow files, for editors")
  .option("--tests", "print that of test files instead")
  .addOption(new Option("--adl", "print that of ADL chatbots instead").conflicts("tests"))
  .addOption(
    new Option("--adl-config", "print that of a chatbot's config.yml instead").conflicts(["tests", "adl"]),
  )
  .addOption(
    new Option("--eval", "print that of an evaluation's settings instead").conflicts([
      "tests",
      "adl",
      "adlConfig",
    ]),
  )
  .action(async (options) => (await import("./schema.js")).schemaCommand(options));

program
  .command("lsp")
  .description("serve an editor over the Language Server Protocol, on standard input and output")
  // Editors add these. The protocol's library reads the second, to end when the editor does.
  .addOption(new Option("--stdio").hideHelp())
  .addOption(new Option("--clientProcessId <pid>").hideHelp())
  .action(heavyCommand("lsp"));

program
  .command("doctor")
  .description("report the sandboxes, tools, Lean and keys that this machine has, and how to get the rest")
  .option("--json", "print JSON")
  .action(heavyCommand("doctor"));

function finish(code: number): void {
  process.exitCode = code;
}

/** These errors are not bugs, so they need no stack. They are matched by name, since importing their classes is slow. */
function isExpected(error: unknown): error is Error {
  return error instanceof Error && ("syscall" in error || ["JournalError", "LeanError"].includes(error.name));
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", () => {});

void program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) finish(error.exitCode === 0 ? EXIT.done : EXIT.usage);
  else if (error instanceof UsageError || isExpected(error)) {
    console.error(`error: ${printable(error.message)}`);
    finish(error instanceof UsageError ? EXIT.usage : EXIT.failed);
  } else throw error;
});
