import { accessSync, constants, statSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type { Place } from "../../support/Place.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

export const INSTALL_CHROMIUM =
  process.platform === "darwin" ? "brew install --cask chromium" : "sudo apt-get install chromium";

function chosenProgram(executable: string | undefined): string | undefined {
  return executable ?? (process.env.TABLEREAD_CHROMIUM || undefined);
}

/** A program that was chosen by name or path is the only candidate: another browser would hide the mistake. */
export function findChromium(executable?: string, folder = "."): string | undefined {
  const chosen = chosenProgram(executable);
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  if (chosen && path.basename(chosen) !== chosen)
    return [path.resolve(executable ? folder : ".", chosen)].find(isProgram);
  return (chosen ? [chosen] : NAMES).flatMap((name) => folders.map((each) => path.resolve(each, name))).find(isProgram);
}

export function checkBrowser(executable: string | undefined, folder: string, place: Place): void {
  try {
    createRequire(import.meta.url).resolve("playwright-core");
  } catch {
    throw place.error(
      'the browser driver needs the package "playwright-core". Run: npm install --save-dev playwright-core',
    );
  }
  if (findChromium(executable, folder)) return;
  const chosen = chosenProgram(executable);
  const cause = chosen
    ? `${executable ? "driver.executable" : "TABLEREAD_CHROMIUM"} is "${chosen}", which is no program`
    : "there is no Chromium on PATH";
  throw place.error(
    `${cause}. Point driver.executable or TABLEREAD_CHROMIUM at Chromium, or install it: ${INSTALL_CHROMIUM}`,
  );
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
