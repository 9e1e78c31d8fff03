import { tokensIn } from "../../conversation/tokens.js";

export function embeddingTokens(inputs: string[]): number {
  return inputs.reduce((sum, input) => sum + tokensIn(input), 0);
}
