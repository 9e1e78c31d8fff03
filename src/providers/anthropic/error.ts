import type { Failure } from "../../conversation/Reply.js";
import type { Call } from "../Codec.js";
import { THREAD_NOT_FOUND } from "./threads.js";

const TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  503: "overloaded_error",
  504: "timeout_error",
  529: "overloaded_error",
};

export function errorBody(
  { status, message, type, code }: Failure,
  call: Pick<Call, "id">,
): { type: string; [key: string]: unknown } {
  const usualType = TYPES[status] ?? (status >= 500 ? "api_error" : "invalid_request_error");
  // With this, the SDK sends the whole conversation again.
  const details = code === THREAD_NOT_FOUND ? { error_code: code } : undefined;
  return { type: "error", error: { type: type ?? usualType, message, details }, request_id: call.id("req_") };
}
