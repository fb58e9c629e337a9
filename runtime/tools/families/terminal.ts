import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { WORKSPACE } from "../../core/index.js";
import { endOf } from "../../sandbox/clipped.js";
import { localised } from "../../sandbox/execute.js";
import type { Process, Sandbox } from "../../sandbox/sandbox.js";
import { PerBranch } from "../branches.js";
import type { Call, Family } from "../define.js";
import { program } from "../needs.js";

const PROMPT = "sandbox$ ";
/** `script` gives the shell a terminal, so that programs in it prompt, echo and can be interrupted. */
const SHELL = ["script", "-qc", `stty cols 500; PS1='${PROMPT}' HISTFILE= exec bash --norc -i`, "/dev/null"];
const NEEDS = [program("bash"), program("script", "bsdutils")];
const CHARACTERS = { kept: 1_000_000, forModel: 50_000 };
const WAIT_MS = { start: 30_000, command: 2000, poll: 20 };

export const tools: Family = {
  term_send: {
    description:
      "Type a line into a terminal that stays open between calls, for servers and interactive programs. Send \\u0003 for Ctrl-C. Read what it prints with term_read.",
    needs: NEEDS,
    async run({ text }, call) {
      await (await terminalOf(call)).send(text);
      return {};
    },
  },

  term_read: {
    description: "Read the last lines of the terminal that term_send types into.",
    parameters: { lines: "Default 200" },
    // It changes nothing, but it must not overtake the `term_send` before it.
    idempotent: true,
    needs: NEEDS,
    async run({ lines: given }, call) {
      const lines = given ?? (call.fullOutput ? Infinity : 200);
      if (lines < 1) throw new Error("lines must be at least 1");
      const terminal = await terminalOf(call);
      const all = await terminal.read();
      const output = all.slice(-lines).join("\n");
      if (!call.fullOutput) return { output: endOf(output, CHARACTERS.forModel) };
      if (terminal.isFull && lines >= all.length)
        throw new Error(
          `the terminal keeps only its last ${CHARACTERS.kept} characters. Ask for fewer lines`,
        );
      return { output };
    },
  },
};

async function terminalOf(call: Call): Promise<Terminal> {
  const sandbox = await call.sandbox();
  return call.once(newTerminals).inherited(call.branch, () => new Terminal(sandbox));
}

function newTerminals(): PerBranch<Terminal> {
  return new PerBranch("terminal");
}

class Terminal {
  private shell?: Promise<Process>;
  private screen = "";
  private isAtPrompt = true;

  constructor(private readonly sandbox: Sandbox) {}

  get isFull(): boolean {
    return this.screen.length === CHARACTERS.kept;
  }

  /** After `exit`, the next line opens a new shell. */
  async send(text: string): Promise<void> {
    this.shell = this.shell?.catch(() => this.startShell()) ?? this.startShell();
    const { stdin } = await this.shell;
    this.isAtPrompt = false;
    const isControlKey = /^\p{Control}$/u.test(text);
    stdin.write(isControlKey ? text : `${localised(this.sandbox, text)}\n`);
    await this.prompt(WAIT_MS.command);
  }

  async read(): Promise<string[]> {
    await this.prompt(WAIT_MS.command);
    const lines = stripVTControlCharacters(this.screen)
      .replaceAll(this.sandbox.root, WORKSPACE)
      .split(/\r*\n/);
    // A progress bar redraws its line after a carriage return.
    return lines.map((line) => line.split("\r").findLast(Boolean) ?? "");
  }

  async close(): Promise<void> {
    await (await this.shell)?.kill();
  }

  private async startShell(): Promise<Process> {
    const shell = await this.sandbox.start({ argv: SHELL, env: { SHELL: "/bin/sh" } });
    this.isAtPrompt = false;
    for (const stream of [shell.stdout, shell.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => {
        this.screen = (this.screen + text).slice(-CHARACTERS.kept);
        this.isAtPrompt = this.screen.endsWith(PROMPT);
      });
    const forget = (): void => {
      this.shell = undefined;
      this.isAtPrompt = true;
    };
    void shell.exited.then(forget, forget);
    await this.prompt(WAIT_MS.start);
    return shell;
  }

  /** Waits for the shell to want its next line, so that a quick command's output is always complete. */
  private async prompt(maxMs: number): Promise<void> {
    for (let waited = 0; waited < maxMs; waited += WAIT_MS.poll) {
      const before = this.screen;
      await sleep(WAIT_MS.poll);
      if (this.isAtPrompt && this.screen === before) return;
    }
  }
}
