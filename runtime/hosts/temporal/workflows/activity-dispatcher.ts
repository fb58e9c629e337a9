import {
  CancellationScope,
  condition,
  defineSignal,
  rootCause,
  startChild,
  workflowInfo,
  type ChildWorkflowHandle,
} from "@temporalio/workflow";
import {
  childIdOf,
  NAMES,
  type Dispatch,
  type Job,
  type RelocatableCall,
  type WorkerLease,
} from "../protocol.js";
import { onOwner, onAnyWorker } from "./activities.js";

export const dispatchSignal = defineSignal<[lease: string, dispatch: Dispatch]>(NAMES.dispatch);

/** What a dispatcher passes on when it has closed. */
export interface Handover {
  /** The calls that came too late to be started. */
  readonly backlog: readonly Dispatch[];
  /** Why the lease cannot continue, if it cannot. */
  readonly trouble?: string;
  readonly hasProgressed: boolean;
}

type ChildWorkflow = (job: Job, lease: WorkerLease, first: Dispatch) => Promise<Handover>;

interface Child {
  readonly started: Promise<ChildWorkflowHandle<ChildWorkflow>>;
  readonly ended: Promise<unknown>;
}

/** Turns an owner's signals into activities and child workflows, until it is closed or its history is long. */
export class ActivityDispatcher {
  private backlog: Dispatch[] = [];
  private trouble: string | undefined;
  private hasProgressed = false;
  private isClosed = false;
  private isCut = false;
  private running = 0;
  private readonly children = new Map<string, Child>();
  private readonly relocatable = new Map<string, CancellationScope>();
  /** A cancellation goes through the owner, which knows which calls may be interrupted. */
  private readonly shielded = new CancellationScope({ cancellable: false });
  private readonly ownerScope = new CancellationScope({ cancellable: true, parent: this.shielded });

  constructor(
    private readonly job: Job,
    private readonly lease: WorkerLease,
  ) {}

  accept(dispatch: Dispatch): void {
    if (dispatch.branch !== undefined) return this.forward(dispatch.branch, dispatch);
    switch (dispatch.kind) {
      case "close":
      case "cut":
        return this.close(dispatch.kind);
      case "drop":
        this.backlog = this.backlog.filter((each) => !("id" in each) || each.id !== dispatch.id);
        return this.relocatable.get(dispatch.id)?.cancel();
      case "model":
      case "command":
        return this.start(dispatch, () => this.sendAnywhere(dispatch));
      case "tool":
      case "series": {
        const owner = onOwner(this.lease, { summary: dispatch.label });
        const name = dispatch.kind === "tool" ? "callTool" : "callSeries";
        return this.start(dispatch, () => this.ownerScope.run(() => owner[name](this.lease, dispatch.id)));
      }
      case "question":
        return;
    }
  }

  /** Runs an activity on the owner that is not a model or tool call. Returns false if the dispatcher has closed. */
  tellOwner(tell: () => Promise<void>): boolean {
    if (!this.isClosed) this.track(() => this.ownerScope.run(tell));
    return !this.isClosed;
  }

  /** After a `cut`, model calls still finish, since the next owner finds their replies in the store. */
  close(kind: "close" | "cut"): void {
    if (this.isCut || (this.isClosed && kind === "close")) return;
    this.isClosed = true;
    this.isCut = kind === "cut";
    if (this.isCut) this.ownerScope.cancel();
    for (const branch of this.children.keys()) this.forward(branch, { kind });
  }

  /** The caller must end its execution without waiting again, or a later signal would be lost. */
  async drained(): Promise<() => Handover> {
    await this.shielded.run(async () => {
      await condition(() => this.isClosed || workflowInfo().continueAsNewSuggested);
      this.close("close");
      await condition(() => this.running === 0);
    });
    return () => ({ backlog: this.backlog, trouble: this.trouble, hasProgressed: this.hasProgressed });
  }

  private start(dispatch: Dispatch, call: () => Promise<void>): void {
    if (this.isClosed) return void this.backlog.push(dispatch);
    this.track(async () => {
      await call();
      this.hasProgressed = true;
    });
  }

  private async sendAnywhere(call: RelocatableCall): Promise<void> {
    // A signal may come twice.
    if (this.relocatable.has(call.id)) return;
    const [name, parent] =
      call.kind === "model"
        ? (["askModel", this.shielded] as const)
        : (["runCommand", this.ownerScope] as const);
    const scope = new CancellationScope({ cancellable: true, parent });
    this.relocatable.set(call.id, scope);
    try {
      if (await scope.run(() => onAnyWorker(this.job, call.label)[name](this.job, this.lease, call))) return;
    } catch (error) {
      if (scope.consideredCancelled) return;
      throw error;
    } finally {
      this.relocatable.delete(call.id);
    }
    await this.ownerScope.run(() => onOwner(this.lease).deliverReply(this.lease, call.id));
  }

  private forward(branch: string, dispatch: Dispatch): void {
    const child = this.children.get(branch);
    const inner = { ...dispatch, branch: undefined };
    if (child)
      return this.track(async () => {
        const handle = await child.started;
        // A child ends early if its history is long. The next call starts another.
        await this.shielded
          .run(() => handle.signal(dispatchSignal, this.lease.id, inner))
          .catch(() => child.ended.then(() => this.forward(branch, dispatch)));
      });
    if ("label" in dispatch) this.start(dispatch, () => this.runChild(branch, inner));
    else if (dispatch.kind === "drop") this.accept(inner);
  }

  private async runChild(branch: string, first: Dispatch): Promise<void> {
    const started = this.shielded.run(() =>
      startChild<ChildWorkflow>("spexcModuleCall", {
        workflowId: childIdOf(this.job.run, branch),
        args: [this.job, this.lease, first],
      }),
    );
    const ended = started.then((handle) => handle.result()).finally(() => this.children.delete(branch));
    this.children.set(branch, { started, ended });
    const { backlog, trouble } = await ended;
    if (trouble !== undefined) throw new Error(trouble);
    for (const dispatch of backlog) this.accept({ ...dispatch, branch });
  }

  private track(work: () => Promise<void>): void {
    this.running += 1;
    void work()
      .catch((error: unknown) => {
        if (!this.isCut) this.trouble = rootCause(error) ?? "a call was lost";
        this.close("cut");
      })
      .finally(() => (this.running -= 1));
  }
}
