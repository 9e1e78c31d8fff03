import { inspect } from "node:util";

/** A copy as JSON has it. What JSON would refuse or empty, such as a BigInt, a Map or a cycle, is spelt out. */
export function asJson(value: unknown): unknown {
  try {
    const text: string | undefined = JSON.stringify(value, (_key, item: unknown) => {
      if (typeof item === "bigint") return `${item}n`;
      return item instanceof Map || item instanceof Set ? [...item] : item;
    });
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    return inspect(value, { breakLength: Infinity });
  }
}
