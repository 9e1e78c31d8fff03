export type { ApprovalAnswer, ApprovalPrompt } from "../approvals.js";
export {
  openaiAgents,
  type OpenaiAgentsInput,
  type OpenaiAgentsOptions,
  type OpenaiAgentsResult,
} from "./openaiAgents.js";
