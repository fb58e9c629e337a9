import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { isError, LeanError, type Lean, type Message } from "../../verify/lean.js";
import { write } from "../files.js";
import { findLean, HOW_TO_GET_LEAN } from "./find.js";
import { builtLibrary, execute } from "./library.js";

export class InstalledLean implements Lean {
  private scripts = 0;

  private constructor(
    private readonly program: string,
    private readonly library: string,
    private readonly scratch: string,
  ) {}

  static async use<T>(work: (lean: Lean) => Promise<T>, onBuild: () => void = () => {}): Promise<T> {
    const toolchain = findLean();
    if (!toolchain)
      throw new LeanError(`Lean is neither on PATH nor installed through elan. ${HOW_TO_GET_LEAN}`);
    const library = await builtLibrary(toolchain, onBuild);
    const scratch = mkdtempSync(join(tmpdir(), "spexc-lean-"));
    try {
      return await work(new InstalledLean(toolchain.lean, library, scratch));
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  write(path: string, text: string): string {
    const whole = join(this.scratch, path);
    write(whole, text);
    return whole;
  }

  async check(parts: readonly string[]): Promise<Message[][]> {
    const messages = await this.run([this.write(`script-${(this.scripts += 1)}.lean`, parts.join("\n"))]);
    let end = 0;
    return parts.map((part) => {
      const start = end;
      end += part.split("\n").length;
      return messages.filter(({ pos }) => pos.line > start && pos.line <= end);
    });
  }

  compile(name: string, text: string): Promise<Message[]> {
    const source = this.write(`${name}.lean`, text);
    return this.run([`--root=${this.scratch}`, "-o", source.replace(/lean$/, "olean"), source]);
  }

  private async run(args: readonly string[]): Promise<Message[]> {
    const { program, library, scratch } = this;
    const env = { LEAN_PATH: [join(library, ".lake/build/lib/lean"), scratch].join(delimiter) };
    // Under elan, the library's folder picks the version of Lean.
    const { code, stdout, stderr } = await execute(
      program,
      ["--json", "--tstack=262144", ...args],
      library,
      env,
    );
    const messages = stdout
      .split("\n")
      .filter((line) => line.startsWith("{"))
      .map((line): Message => JSON.parse(line));
    if (code !== 0 && !(code === 1 && messages.some(isError)))
      throw new LeanError(
        `Lean stopped before it had a verdict: ${stderr.trim() || `its exit code was ${code}`}`,
      );
    return messages;
  }
}
