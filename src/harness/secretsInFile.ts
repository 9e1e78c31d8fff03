import path from "node:path";
import { parse as parseJsonc, type ParseError } from "jsonc-parser";
import { lazy } from "../support/lazy.js";
import { secretsIn } from "../support/Redactor.js";
import { isSecretField, secretsInValue } from "../probes/secretsInValue.js";

/** `name = value`, as in .env, INI and TOML files. The value is a list, quoted, or the rest of the line. */
const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(\[[^\]]*\]|"(?:\\.|[^"\\])*"|'[^']*'|.*)/gm;
const QUOTED = /"((?:\\.|[^"\\])*)"|'([^']*)'/g;

const MIN_URL_PASSWORD = 4;

/** The credentials in a config file of any of the usual formats. */
export function secretsInFile(file: string, text: string): string[] {
  const assigned = Array.from(text.matchAll(ASSIGNMENT), ([, name = "", value = ""]) => ({ [name]: valuesIn(value) }));
  const { name, ext } = path.parse(file);
  // Such as token.txt and server.key, which hold nothing else.
  const isBare = (isSecretField(name) && ["", ".txt"].includes(ext)) || ext === ".key";
  const bare = isBare ? { secrets: text.split("\n").map((line) => line.trim()) } : {};
  return [
    ...secretsInValue([assigned, documentsIn(text), bare]),
    ...text.split(/\s+/).flatMap((word) => secretsIn({ word }, MIN_URL_PASSWORD)),
  ];
}

function valuesIn(written: string): string[] {
  if (!/^["'[]/.test(written)) return [written.replace(/\s[#;].*/, "").trim()];
  return Array.from(written.matchAll(QUOTED), ([, double, single]) => double ?? single ?? "");
}

function documentsIn(text: string): unknown {
  const errors: ParseError[] = [];
  const json: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  if (errors.length === 0) return json;
  return lazy("yaml")
    .parseAllDocuments(text.replace(/^\s*\/\/.*$/gm, ""), { logLevel: "silent" })
    .map((document): unknown => {
      try {
        return document.toJS({ maxAliasCount: -1 });
      } catch {
        // Text that is no YAML may still read as an alias, as "*.log" does.
        return undefined;
      }
    });
}
