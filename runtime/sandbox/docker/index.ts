import type Docker from "dockerode";
import { obtain, WORKSPACE } from "../../core/index.js";
import { execute } from "../execute.js";
import type { Command, Process, Sandbox, SandboxOptions } from "../sandbox.js";
import { startContainer, workspaceOf, type RunningContainer } from "./container.js";
import { connectEngine } from "./engine.js";
import { startExec } from "./exec.js";

const LOOKUP_SECONDS = 60;

/** One container for the run, started on first use, or else the user's own. Each process is an exec in it. */
export async function openDocker(options: SandboxOptions): Promise<Sandbox> {
  const engine = await connectEngine(options.env);
  const attached = options.container ? engine.docker.getContainer(options.container) : undefined;
  const main = new Execs(attached ?? (() => startContainer(engine, options)));
  // Tools ask for their programs before the run has a workspace, so a container without one answers.
  const bare = attached
    ? main
    : new Execs(() => startContainer(engine, { ...options, workspace: undefined, tmp: undefined }));
  const programs = new Map<string, Promise<string | undefined>>();
  const find = async (program: string): Promise<string | undefined> => {
    const argv = ["sh", "-c", 'command -v "$1"', "sh", program];
    const { stdout, code } = await execute(
      { ...sandbox, start: bare.start },
      { argv, seconds: LOOKUP_SECONDS },
    );
    return code === 0 ? stdout.text.trim() : undefined;
  };
  const sandbox: Sandbox = {
    kind: "docker",
    workspace: attached ? await workspaceOf(attached, options) : options.workspace,
    root: WORKSPACE,
    which: (program) => obtain(programs, program, () => find(program)),
    start: main.start,
    close: async () => void (await Promise.all([main.close(), bare.close()])),
  };
  return sandbox;
}

/** The processes in one container. A container of our own is replaced if one of them cannot be killed. */
class Execs {
  private readonly processes = new Set<Process>();
  private own?: Promise<RunningContainer>;

  constructor(private readonly place: Docker.Container | (() => Promise<RunningContainer>)) {}

  readonly start = async (command: Command): Promise<Process> => {
    const container = typeof this.place === "function" ? await this.ownContainer(this.place) : this.place;
    const started = await startExec(container, command, () => this.removeOwn());
    this.processes.add(started);
    void started.exited.then(() => this.processes.delete(started));
    return started;
  };

  async close(): Promise<void> {
    await this.removeOwn();
    await Promise.all([...this.processes].map((each) => each.kill()));
  }

  /** One that failed to start is tried again by the next command. */
  private async ownContainer(start: () => Promise<RunningContainer>): Promise<Docker.Container> {
    this.own = this.own?.catch(start) ?? start();
    return (await this.own).container;
  }

  private async removeOwn(): Promise<void> {
    const { own } = this;
    this.own = undefined;
    await (await own?.catch(() => undefined))?.remove();
  }
}
