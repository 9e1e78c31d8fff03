const LOOPBACK = ["127.0.0.1", "localhost", "::1"];

export function namesProxy(env: NodeJS.ProcessEnv): boolean {
  return Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name) && env[name]);
}

export function directHosts({ NO_PROXY = "", no_proxy = "" }: NodeJS.ProcessEnv): string[] {
  return `${NO_PROXY},${no_proxy}`.split(/[\s,]+/).filter(Boolean);
}

/** Many clients would send even loopback traffic to a proxy. They differ in which spelling they read. */
export function proxyBypass(env: NodeJS.ProcessEnv): Record<string, string> {
  const listed = directHosts(env);
  // curl and Python take "*" for every host only where it stands alone.
  const direct = listed.includes("*") ? "*" : [...new Set([...listed, ...LOOPBACK])].join(",");
  return { NO_PROXY: direct, no_proxy: direct };
}
