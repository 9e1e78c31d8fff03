const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

export function variablesIn(text: string): string[] {
  return Array.from(text.matchAll(VARIABLE), ([, name = ""]) => name);
}

/** Replaces each `${NAME}`. Commands need no such step: their shell does it, and keeps the value from being run. */
export function expand(values: Record<string, string>, env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, text]) => [
      key,
      text.replace(VARIABLE, (_match, name: string) => env[name] ?? ""),
    ]),
  );
}
