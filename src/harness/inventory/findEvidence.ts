import { escapePath, glob } from "tinyglobby";
import { ROW_NAME, type Evidence, type Found } from "../../results/Inventory.js";

const INTEGRATION = "{integration}";

/** A feature's files. A glob with `{integration}` is tried for each one, and any other serves them all. */
export async function findEvidence(
  patterns: string[],
  name: string,
  { folder, integrations }: { folder: string; integrations: string[] },
): Promise<Found> {
  const excluded = patterns.filter((pattern) => pattern.startsWith("!"));
  const included = patterns.filter((pattern) => !excluded.includes(pattern));
  const search = async (pattern: string, integration?: string): Promise<Evidence[]> => {
    const filled = [pattern, ...excluded].map((each) =>
      each.replace(ROW_NAME, () => escapePath(name)).replaceAll(INTEGRATION, integration ?? "*"),
    );
    // Some file systems store an accent apart from its letter.
    const spellings = filled.flatMap((each) => [each.normalize("NFC"), each.normalize("NFD")]);
    const files = await glob([...new Set(spellings)], { cwd: folder, ignore: ["**/node_modules/**"] });
    return files.toSorted().map((file) => ({ file: file.normalize(), integration }));
  };
  const searches = included.flatMap((pattern) =>
    pattern.includes(INTEGRATION) ? integrations.map((slug) => search(pattern, slug)) : [search(pattern)],
  );
  return {
    evidence: (await Promise.all(searches)).flat(),
    globs: included,
  };
}
