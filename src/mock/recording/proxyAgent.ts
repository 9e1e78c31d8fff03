import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

/** A tunnel through the proxy that the environment names for this URL, if it names one. */
export function proxyAgent(url: URL): Agent | undefined {
  const proxy = getProxyForUrl(url.href);
  if (!proxy) return undefined;
  // The URL may hold a password, so it is not quoted.
  if (!URL.canParse(proxy) || !/^https?:$/.test(new URL(proxy).protocol))
    throw new Error("the environment's proxy is not an http or https URL");
  return new HttpsProxyAgent(proxy);
}
