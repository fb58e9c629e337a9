export * from "./chatbot.js";
export * from "./definition.js";
export { hasOwnModel } from "./functions.js";
export type { ChatState } from "./memory.js";
export { PROMPTS, STOCK_REPLIES } from "./prompts.js";
export { argIn, type Scope } from "./scope.js";
export type { Flow, Move } from "./script.js";
export { TURN_LIMITS } from "./turn.js";
