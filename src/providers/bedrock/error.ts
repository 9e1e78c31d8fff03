import type { Failure } from "../../conversation/Reply.js";
import type { Call, Frame } from "../Codec.js";
import { awsMessage } from "../framing/awsEventStream.js";

const EXCEPTIONS: Record<number, string> = {
  401: "UnrecognizedClientException",
  403: "AccessDeniedException",
  404: "ResourceNotFoundException",
  408: "ModelTimeoutException",
  424: "ModelErrorException",
  429: "ThrottlingException",
  503: "ServiceUnavailableException",
  529: "ServiceUnavailableException",
};

/** The only exceptions that SDKs expect inside a stream, beside `modelStreamErrorException`. */
const STREAM_EXCEPTIONS = new Map([
  ["InternalServerException", "internalServerException"],
  ["ServiceUnavailableException", "serviceUnavailableException"],
  ["ThrottlingException", "throttlingException"],
  ["ValidationException", "validationException"],
]);

export function errorResponse(
  failure: Failure,
  call: Pick<Call, "id">,
): { body: unknown; headers: Record<string, string> } {
  return {
    body: { message: failure.message },
    headers: { "x-amzn-errortype": exceptionName(failure), "x-amzn-requestid": call.id("", 32) },
  };
}

export function exceptionFrame(failure: Failure): Frame {
  const name = STREAM_EXCEPTIONS.get(exceptionName(failure)) ?? "modelStreamErrorException";
  return { data: awsMessage("exception", name, { message: failure.message }) };
}

/** SDKs choose the error's class and whether to retry by this name, so another provider's `type` is passed over. */
function exceptionName({ status, type = "" }: Failure): string {
  if (/^[A-Z]\w*Exception$/.test(type)) return type;
  return EXCEPTIONS[status] ?? (status >= 500 ? "InternalServerException" : "ValidationException");
}
