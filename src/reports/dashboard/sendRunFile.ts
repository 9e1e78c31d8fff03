import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { CASES, casesFolder } from "../../results/casesFolder.js";

/** Anything else is plain text, above all the app's own page in dom.html. */
const TYPES: Record<string, string> = { ".png": "image/png", ".zip": "application/zip" };

const REPORT_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
};

/** Sends a file that is inside a run's folder, links followed. False if there is none. */
export async function sendRunFile(folder: string, encodedName: string, response: ServerResponse): Promise<boolean> {
  const file = await fileInside(folder, encodedName).catch(() => undefined);
  if (!file) return false;
  const type = TYPES[path.extname(file)] ?? "text/plain; charset=utf-8";
  response.writeHead(200, encodedName === "report.html" ? REPORT_HEADERS : { "content-type": type });
  await pipeline(createReadStream(file), response);
  return true;
}

async function fileInside(folder: string, encodedName: string): Promise<string | undefined> {
  const root = await realpath(folder);
  const [first = "", ...rest] = decodeURIComponent(encodedName).split("/");
  const file = await realpath(path.join(first === CASES ? casesFolder(root) : path.join(root, first), ...rest));
  return file.startsWith(root + path.sep) && (await stat(file)).isFile() ? file : undefined;
}
