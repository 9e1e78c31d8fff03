import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { shownPath } from "../support/Place.js";
import { MAX_FILE_BYTES } from "../support/readText.js";
import { suggest } from "../support/suggest.js";
import { codeOf, messageOf, UserError } from "../support/UserError.js";
import { quote } from "../support/wording.js";
import { detectDialect } from "./detectDialect.js";
import { dialectNamed, DIALECTS } from "./Dialect.js";
import { readMeta, type Meta } from "./readMeta.js";
import { META_FILE, STREAM_FILE } from "./sampleFolder.js";

export interface Sample {
  id: string;
  dialect: string | undefined;
  /** The bytes of each response, in upstream order. */
  rounds: Uint8Array[];
}

/** `anyDialect` admits a dialect that only the user's own parser reads. */
export async function readSample(root: string, id: string, anyDialect: boolean): Promise<Sample> {
  const meta = await readMeta(path.join(root, id, META_FILE));
  if (meta.dialect !== undefined && !anyDialect && !dialectNamed(meta.dialect)) {
    const names = DIALECTS.map(({ name }) => name);
    const advice = `${suggest(meta.dialect, names, "dialects")} Any other needs --parser.`;
    throw meta.place.at("dialect").error(`unknown dialect ${quote(meta.dialect)}. ${advice}`);
  }
  const rounds = cutIntoRounds(await readStream(path.join(root, id, STREAM_FILE)), meta);
  return { id, dialect: meta.dialect ?? rounds.map(detectDialect).find(Boolean), rounds };
}

async function readStream(file: string): Promise<Uint8Array> {
  try {
    const stats = await stat(file);
    if (!stats.isFile()) throw new Error("this is not a file");
    if (stats.size > MAX_FILE_BYTES) throw new Error("the file is larger than 64 MiB");
    return await readFile(file);
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "no such file" : messageOf(error);
    throw new UserError(`${shownPath(file)}: ${cause}. Restore it, or capture the sample again.`);
  }
}

function cutIntoRounds(bytes: Uint8Array, { roundBytes, place }: Meta): Uint8Array[] {
  if (roundBytes.length < 2) return [bytes];
  let offset = 0;
  const rounds = roundBytes.map((length) => bytes.subarray(offset, (offset += length)));
  if (offset === bytes.length) return rounds;
  throw place
    .at("rounds")
    .error(
      `the rounds add up to ${offset} bytes, but ${STREAM_FILE} has ${bytes.length}. An editor or git may have changed its line ends. Restore it, or mend each round's "bytes".`,
    );
}
