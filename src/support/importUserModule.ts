import { shownPath } from "./Place.js";
import { messageOf, UserError } from "./UserError.js";

/** A user's JavaScript or TypeScript module, by its absolute path. A failure names the line, and has no stack. */
export async function importUserModule(file: string): Promise<Record<string, unknown>> {
  const { createJiti } = await import("jiti");
  try {
    return await createJiti(import.meta.url, { fsCache: false }).import(file);
  } catch (error) {
    const line =
      error instanceof Error ? `${error.message}${error.stack}`.split(`${file}:`)[1]?.match(/^\d+/)?.[0] : undefined;
    throw new UserError(
      `${shownPath(file)}${line ? `:${line}` : ""}: cannot load it: ${messageOf(error).split("\n")[0]?.trim()}`,
    );
  }
}
