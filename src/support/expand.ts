const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

export function variablesIn(text: string): string[] {
  return Array.from(text.matchAll(VARIABLE), ([, name = ""]) => name);
}

/** The fields of a map that are text. */
export function textFields(values: Record<string, unknown> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (typeof value === "string" ? [[key, value]] : [])),
  );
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
