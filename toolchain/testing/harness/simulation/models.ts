/** The real models of a simulation, and what they may cost. */

import {
  DEFAULTS,
  resolve,
  unset,
  type Budget,
  type ChatbotDefinition,
  type Effect,
  type Environment,
  type ModelReply,
  type ModelRequest,
} from "../../../../runtime/core/index.js";
import type { Env } from "../../../../runtime/files/env.js";
import { Account, checkPrice } from "../../../../runtime/hosts/run/budget.js";
import { Clock } from "../../../../runtime/hosts/run/clock.js";
import { checkModels } from "../../../../runtime/hosts/run/preflight.js";
import { addCall, NO_SPEND, type Spend } from "../../../../runtime/journal/history.js";
import { Secrets } from "../../../../runtime/journal/secrets.js";
import type { AskOptions, Model } from "../../../../runtime/model/model.js";
import { servedModel } from "../../../../runtime/model/served.js";

export interface ModelOptions {
  /** The chatbot's, in place of its own. */
  readonly model?: string;
  readonly customerModel?: string;
  readonly budget: Budget;
  /** What the command's earlier simulations have cost. */
  readonly total: { spend: Spend };
}

/** For one simulation. Its constructor throws for a missing key, variable or price. */
export class RealModels {
  /** The variables that the program's model settings read. It sees no other real one. */
  readonly variables: Record<string, string | undefined> = {};
  readonly secrets: Secrets;
  readonly served: Model;
  readonly customer: Pick<ModelRequest, "model" | "apiBase" | "fields" | "writtenFor">;
  spend: Spend = NO_SPEND;
  private account: Account | undefined;

  constructor(
    definition: ChatbotDefinition,
    env: Env,
    readonly options: ModelOptions,
  ) {
    const optionalEnv = (name: string): string | undefined => (this.variables[name] = env[name]);
    const environment: Environment = { optionalEnv, env: (name) => optionalEnv(name) ?? unset(name) };
    this.secrets = new Secrets(env, definition.keys);
    this.served = servedModel({ TIMEOUT: definition.modelTimeout?.toString(), ...env });

    const {
      model = DEFAULTS.model,
      apiBase,
      modelKwargs = {},
    } = resolve(definition.config ?? {}, environment);
    const workflows = Object.values(definition.functions ?? {}).flatMap((each) =>
      each.kind === "workflow" ? resolve(each.workflow.definition.config ?? {}, environment) : [],
    );
    const ofWorkflows = workflows
      .filter((each) => (each.model ?? each.apiBase) !== undefined)
      .map((each) => ({ model: each.model ?? DEFAULTS.model, apiBase: each.apiBase }));
    const { models = [] } = resolve(definition.needs ?? {}, environment);
    checkModels(
      { models: [...models, ...ofWorkflows] },
      this.served,
      { model: options.model },
      options.budget,
    );

    // The program's server and key are for the chatbot's model, so a customer's own model gets neither.
    const writtenFor = Object.fromEntries(Object.keys(modelKwargs).map((name) => [name, model]));
    this.customer =
      options.customerModel === undefined
        ? { model: options.model ?? model, apiBase, fields: modelKwargs, writtenFor }
        : { model: options.customerModel, fields: {} };
    this.served.checkReady(this.customer);
    checkPrice(options.budget, this.served, this.customer);
  }

  async ask(effect: Effect<"model">, signal?: AbortSignal, options?: AskOptions): Promise<ModelReply> {
    const { budget, total } = this.options;
    this.account ??= new Account(budget, total.spend, new Clock(0), this.served, false);
    const reply = await this.account.pay(
      { effect, context: { stepPattern: effect.step.name ?? "" } },
      signal,
      (inner) => this.served.ask(effect, inner, options),
    );
    this.spend = addCall(this.spend, reply.usage);
    total.spend = this.account.spend;
    return reply;
  }
}
