import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Node, ParseError } from "jsonc-parser";
import { Place, type KeyPath } from "../Place.js";
import { UserError } from "../UserError.js";
import { quote } from "../wording.js";
import type { Document } from "./readDocument.js";

const OPTIONS = { allowTrailingComma: true };

export function parse(text: string, source: string): Document {
  let lineEnds: number[] | undefined;
  const lineAt = (offset: number): number => {
    lineEnds ??= Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index);
    return lineEnds.findLastIndex((end) => end < offset) + 2;
  };

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, OPTIONS);
  if (errors[0] || !tree) {
    const cause = errors[0] ? printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&") : "value expected";
    const near = quote(text.slice(errors[0]?.offset ?? 0).split(/[\r\n]/, 1)[0] ?? "", 20);
    const line = lineAt(errors[0]?.offset ?? 0);
    throw new UserError(`${source}:${line}: not valid JSON: ${cause.toLowerCase()} at ${near}. Mend the syntax there.`);
  }
  const repeated = repeatedKey(tree);
  if (repeated) {
    throw new UserError(`${source}:${lineAt(repeated.offset)}: the key "${repeated.value}" stands twice. Keep one.`);
  }

  const lineOf = (keys: KeyPath): number => {
    const node = findNodeAtLocation(tree, [...keys]);
    if (!node) return lineOf(keys.slice(0, -1));
    return lineAt((node.parent?.type === "property" ? node.parent : node).offset);
  };
  return { value: getNodeValue(tree), place: new Place(source, lineOf) };
}

function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = node.type === "object" ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    if (key) seen.add(key.value);
    const inner = repeatedKey(child);
    if (inner) return inner;
  }
  return undefined;
}
