import type { ModelRequest, ResponseFormat } from "../../conversation/ModelRequest.js";
import { isObject, tryParseJson } from "../../support/json.js";
import type { Call } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";
import * as field from "../shared/fields.js";
import { neutralMessages } from "../shared/wireMessages.js";
import { decodeContent, decodeMessage } from "./messages.js";
import { checkMessages, checkToolConfig } from "./rules.js";
import { decodeToolConfig } from "./tools.js";

/** A stored prompt brings its own messages and tools. */
const STORED_PROMPT = /^arn:.*:prompt\//;

export function decode({ body, params: { model = "", stream } }: Call): ModelRequest {
  const stored = STORED_PROMPT.test(model);
  const wire = (stored ? field.optionalArray : field.filledArray)(body.messages, "messages").map(decodeMessage);
  const request: ModelRequest = {
    model,
    messages: neutralMessages(decodeContent(body.system ?? [], "system", "system"), wire),
    ...(stored && { hasUnseenTools: true }),
    stream: stream !== undefined,
    responseFormat: decodeFormat(field.objectOrEmpty(body.outputConfig).textFormat),
    ...decodeToolConfig(body.toolConfig),
    ...decodeInferenceConfig(body.inferenceConfig),
  };
  if (!stored) checkToolConfig(body.toolConfig, wire);
  checkMessages(wire);
  return request;
}

function decodeInferenceConfig(config: unknown): Pick<ModelRequest, "maxTokens" | "stop"> {
  const { maxTokens, stopSequences, temperature, topP } = field.objectOrEmpty(config);
  field.optionalNumber(temperature, "inferenceConfig.temperature", 0);
  field.optionalNumber(topP, "inferenceConfig.topP", 0, 1);
  return {
    maxTokens: field.optionalNumber(maxTokens, "inferenceConfig.maxTokens", 1),
    stop: field.stringsOrNone(field.optionalArray(stopSequences, "inferenceConfig.stopSequences")),
  };
}

function decodeFormat(format: unknown): ResponseFormat | undefined {
  const { type, structure } = field.objectOrEmpty(format);
  if (type !== "json_schema") return undefined;
  // Unlike a tool's schema, this one comes as JSON text.
  const at = "outputConfig.textFormat.structure.jsonSchema.schema";
  const text = field.requiredString(field.objectOrEmpty(field.objectOrEmpty(structure).jsonSchema).schema, at);
  const schema = tryParseJson(text);
  if (!isObject(schema)) throw new InvalidRequest(`The value at ${at} is not the JSON text of a schema.`);
  return { type, schema };
}
