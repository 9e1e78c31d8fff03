import { fileURLToPath } from "node:url";

/** The path of one of our own files. The bundler moves code about, so none is found relative to a module. */
export function packageFile(fromRoot: string): string {
  return fileURLToPath(new URL(fromRoot, import.meta.resolve("tableread/package.json")));
}
