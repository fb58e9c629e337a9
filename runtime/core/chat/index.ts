export * from "./chatbot.js";
export * from "./definition.js";
export { followFlows, type ChatFlowPlan, type FunctionPlan, type WorkflowLabels } from "./flows.js";
export { hasOwnModel } from "./functions.js";
export { HAND_OVER_REPLIES } from "./hand-over.js";
export type { ChatState, HandOver, SpokenLine } from "./memory.js";
export { PROMPTS, DEFAULT_REPLIES } from "./prompts.js";
export { argIn, setArg, type Scope } from "./scope.js";
export type { Flow, Transition } from "./script.js";
