const LOOPBACK = ["127.0.0.1", "localhost", "::1"];

export function namesProxy(env: NodeJS.ProcessEnv): boolean {
  return Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name) && env[name]);
}

/** Many clients would send even loopback traffic to a proxy. They differ in which spelling they read. */
export function proxyBypass({ NO_PROXY = "", no_proxy = "" }: NodeJS.ProcessEnv): Record<string, string> {
  const listed = `${NO_PROXY},${no_proxy}`.split(/[\s,]+/).filter(Boolean);
  // curl and Python take "*" for every host only where it stands alone.
  const direct = listed.includes("*") ? "*" : [...new Set([...listed, ...LOOPBACK])].join(",");
  return { NO_PROXY: direct, no_proxy: direct };
}
