import { isObject, tryParseJson } from "../support/json.js";
import { credentialsIn, type Redactor } from "../support/Redactor.js";
import type { Visit } from "./JournalEntry.js";

const BODY_CREDENTIALS = /"(?:mcp_servers|server_url|connector_id|data_sources)"/;

/** A redactor that also knows the credentials which this request carries. */
export function visitRedactor(
  shared: Redactor,
  { headers, url, bytes }: Pick<Visit, "headers" | "url" | "bytes">,
): Redactor {
  return shared.with([...credentialsIn(headers, url), ...bodyCredentials(bytes.toString())]);
}

/** Where providers take credentials for a third party: MCP servers, and Azure's data sources. */
function bodyCredentials(text: string): string[] {
  const body = BODY_CREDENTIALS.test(text) ? tryParseJson(text) : undefined;
  if (!isObject(body)) return [];
  const owners = [body.mcp_servers, body.tools, body.data_sources].flat().filter(isObject);
  const values = owners.flatMap(({ authorization_token, authorization, headers, parameters }) => {
    const { type: _type, ...authentication } =
      isObject(parameters) && isObject(parameters.authentication) ? parameters.authentication : {};
    return [
      authorization_token,
      authorization,
      ...Object.values(isObject(headers) ? headers : {}),
      ...Object.values(authentication),
    ];
  });
  return values
    .filter((value) => typeof value === "string")
    .filter((value) => value.length >= 8 && value !== "application/json");
}
