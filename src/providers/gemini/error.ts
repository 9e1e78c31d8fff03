import type { Failure } from "../../conversation/Reply.js";

const STATUS_NAMES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  409: "ABORTED",
  429: "RESOURCE_EXHAUSTED",
  499: "CANCELLED",
  501: "UNIMPLEMENTED",
  502: "UNAVAILABLE",
  503: "UNAVAILABLE",
  504: "DEADLINE_EXCEEDED",
  529: "UNAVAILABLE",
};

export function errorBody({ status, message, type, retryAfter }: Failure): unknown {
  const usualName = STATUS_NAMES[status] ?? (status >= 500 ? "INTERNAL" : "INVALID_ARGUMENT");
  // A fixture that several providers share may carry another's type, such as `rate_limit_error`.
  const name = type && /^[A-Z_]+$/.test(type) ? type : usualName;
  const details =
    retryAfter === undefined
      ? undefined
      : [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${retryAfter}s` }];
  return { error: { code: status, message, status: name, details } };
}
