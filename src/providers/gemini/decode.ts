import type { ModelRequest, ResponseFormat } from "../../conversation/ModelRequest.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Call } from "../Codec.js";
import { InvalidRequest } from "../InvalidRequest.js";
import { optionalNumber, stringOr, stringsOrNone } from "../shared/fields.js";
import { neutralMessages } from "../shared/wireMessages.js";
import { decodeContents, decodeParts, type Content } from "./contents.js";
import { bodyOf, fieldsOf, numeric, optionalCount, repeated } from "./protoJson.js";
import { checkFunctionTurns } from "./rules.js";
import { toJsonSchema } from "./schema.js";
import { checkSignatures } from "./signatures.js";
import { modelOf } from "./target.js";
import { decodeToolChoice, decodeTools } from "./tools.js";

const MAX_CANDIDATES = 8;

export function decode(call: Call, stream: boolean): ModelRequest {
  const body = bodyOf(call);
  const contents = decodeContents(body.contents);
  if (contents.length === 0) throw new InvalidRequest("contents: contents is not specified. Send at least one.");
  const config = fieldsOf(body.generationConfig, "generationConfig");
  optionalNumber(numeric(config.temperature), "generationConfig.temperature", 0, 2);
  optionalNumber(numeric(config.topP), "generationConfig.topP", 0, 1);
  const request: ModelRequest = {
    ...decodePrompt(call, body, contents),
    stream,
    ...(Boolean(body.cachedContent) && { hasUnseenTools: true }),
    toolChoice: decodeToolChoice(body.toolConfig),
    responseFormat: decodeFormat(config),
    maxTokens: optionalCount(config.maxOutputTokens, "generationConfig.maxOutputTokens"),
    stop: stringsOrNone(config.stopSequences),
    choices: optionalCount(config.candidateCount, "generationConfig.candidateCount", MAX_CANDIDATES),
  };
  checkFunctionTurns(contents, Boolean(body.cachedContent));
  checkSignatures(call, contents);
  return request;
}

/** The part of a request that has tokens to count. */
export function decodePrompt(call: Call, body: JsonObject, contents: Content[]): ModelRequest {
  const parts = decodeParts(fieldsOf(body.systemInstruction, "systemInstruction").parts, "systemInstruction.parts");
  const messages = neutralMessages(parts, contents);
  return { model: modelOf(call), messages, tools: decodeTools(body.tools), stream: false };
}

function decodeFormat(config: JsonObject): ResponseFormat | undefined {
  const at = "generationConfig.responseFormat";
  const formats = repeated(config.responseFormat).map((format) => fieldsOf(format, at).text);
  const text = fieldsOf(formats.find(Boolean), `${at}.text`);
  const mimeType = stringOr(config.responseMimeType) || stringOr(text.mimeType);
  const isEnum = mimeType.toLowerCase() === "text/x.enum";
  // Under any other type, the reply is not JSON even with a schema.
  if (!isEnum && !/^application[/_]json$/i.test(mimeType)) return undefined;
  const schema = config.responseJsonSchema ?? toJsonSchema(config.responseSchema) ?? text.schema;
  if (isEnum)
    return isObject(schema) && Array.isArray(schema.enum)
      ? { type: "text", schema: { enum: schema.enum.map(String) } }
      : undefined;
  return schema === undefined ? { type: "json_object" } : { type: "json_schema", schema };
}
