import { readFileSync } from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { ROOT } from "../support/folder.js";

export const PAGES = globSync(["README.md", "docs/*.md"], { cwd: ROOT })
  .toSorted()
  .map((page) => ({ page, text: readFileSync(path.join(ROOT, page), "utf8") }));

/** The manual's code blocks in these languages. The second one of docs/mock.md is called "mock-2". */
export function examples(...languages) {
  return PAGES.flatMap(({ page, text }) =>
    [...text.matchAll(/^```(\w+)\n(.*?)^```/gms)]
      .filter(([, language]) => languages.includes(language))
      .map(([, , code], index) => ({ name: `${path.basename(page, ".md")}-${index + 1}`, code })),
  );
}
