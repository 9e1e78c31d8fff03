import { Lexer, type MarkedToken, type Token } from "marked";

/** Stands where a page may put words of its own, such as a code block's language and its Copy button. */
const GAP = "\0";

const ENTITY = /&#?\w+;/g;

/** What a page that renders this Markdown shows, as pieces that stand on it in this order. */
export function renderedText(markdown: string): string[] {
  return textOf(new Lexer().lex(markdown)).split(GAP);
}

function textOf(tokens: Token[]): string {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Only an extension makes other tokens.
  return (tokens as MarkedToken[]).map(textOfToken).join("");
}

function textOfToken(token: MarkedToken): string {
  switch (token.type) {
    case "code":
      return GAP + token.text + GAP;
    case "table":
      return GAP + [...token.header, ...token.rows.flat()].map((cell) => textOf(cell.tokens)).join(" ") + GAP;
    case "list":
      return ` ${textOf(token.items)}`;
    case "blockquote":
    case "heading":
    case "list_item":
    case "paragraph":
      return ` ${textOf(token.tokens)} `;
    case "br":
    case "checkbox":
    case "def":
    case "hr":
    case "space":
      return " ";
    case "image":
      return GAP;
    case "text":
      return token.tokens ? textOf(token.tokens) : token.text.replace(ENTITY, GAP);
    // HTML stays as it is written, so a page that runs a model's tags does not pass.
    default:
      return "tokens" in token && token.tokens ? textOf(token.tokens) : token.text;
  }
}
