export type { ApprovalAnswer, ApprovalPrompt } from "../approvals.js";
export { aiSdk, type AiSdkInput, type AiSdkOptions, type AiSdkResult } from "./aiSdk.js";
export type { GenerateTextSettings } from "./settings.js";
