import { shownPath } from "./Place.js";
import { messageOf, UserError } from "./UserError.js";

/** A user's JavaScript or TypeScript module, by its absolute path. A failure names the line, and has no stack. */
export async function importUserModule(file: string): Promise<Record<string, unknown>> {
  const { createJiti } = await import("jiti");
  try {
    return await createJiti(import.meta.url, { fsCache: false }).import(file);
  } catch (error) {
    throw new UserError(
      `${shownPath(file)}${lineIn(file, error)}: cannot load it: ${messageOf(error).split("\n")[0]?.trim()}`,
    );
  }
}

/** `:line`, where the error names a line of the file. */
export function lineIn(file: string, error: unknown): string {
  const line =
    error instanceof Error ? `${error.message}${error.stack}`.split(`${file}:`)[1]?.match(/^\d+/)?.[0] : undefined;
  return line ? `:${line}` : "";
}
