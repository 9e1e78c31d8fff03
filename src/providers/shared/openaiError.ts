import type { Failure } from "../../conversation/Reply.js";

export function openaiError({ status, message, type, param, code }: Failure): { body: unknown } {
  const usualType = status === 429 ? "rate_limit_error" : status >= 500 ? "server_error" : "invalid_request_error";
  return { body: { error: { message, type: type ?? usualType, param: param ?? null, code: code ?? null } } };
}
