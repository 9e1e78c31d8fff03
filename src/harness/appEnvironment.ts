import { providerEnvironment } from "../providers/environment.js";
import { expand } from "./config/expand.js";

interface StackAddress {
  slug: string;
  port: number;
  /** With the integration's context in it. */
  mockUrl: string;
}

export function stackVariables({ slug, port, mockUrl }: StackAddress, current = process.env): Record<string, string> {
  return {
    ...providerEnvironment(mockUrl, current),
    PORT: String(port),
    TABLEREAD_STACK: `tableread-${slug.toLowerCase().replace(/[^\w-]/g, "-")}-${port}`,
    TABLEREAD_MOCK_URL: mockUrl,
  };
}

/** The stack's variables go last: not even the config can hand the app a real key or a real base URL. */
export function appEnvironment(configured: Record<string, string>, address: StackAddress): NodeJS.ProcessEnv {
  const own = stackVariables(address, { ...process.env, ...configured });
  // Python would hold its output back in a pipe, and server.log would miss it.
  const env: NodeJS.ProcessEnv = {
    PYTHONUNBUFFERED: "1",
    ...process.env,
    ...expand(configured, { ...process.env, ...own }),
    ...own,
  };
  // Many clients would send even loopback traffic to a proxy.
  const direct = [env.NO_PROXY ?? env.no_proxy ?? [], "127.0.0.1", "localhost", "::1"].flat().filter(Boolean).join(",");
  return { ...env, NO_PROXY: direct, no_proxy: direct };
}
