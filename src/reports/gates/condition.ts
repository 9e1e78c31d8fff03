// A job's or a step's `if`, as far as the event alone decides it. The rest is for a run to know.

export interface Occasion {
  event: string;
  /** The branch that a pull request merges into. */
  base?: string;
  /** Nobody has put a label on the pull request. */
  unlabelled?: boolean;
}

/** Null where only a run knows. */
type Truth = boolean | null;

const TOKEN = /'(?:[^']|'')*'|&&|\|\||[!=]=|[!()]|[^'&|!=()]+|./gs;
const COMPARISON = /^([\w.]+)([!=])='([^']*)'$/;
const BRANCH_OR_TAG = /^refs\/(?:heads|tags)\//;

/** On one line, and without the braces that may stand around it. */
export function conditionText(written: string): string {
  const text = written.replace(/\s+/g, " ").trim();
  return /^\$\{\{((?:(?!\}\}).)*)\}\}$/.exec(text)?.[1]?.trim() ?? text;
}

/** Whether it holds on this occasion, when all that ran before it has passed. */
export function holds(written: string | null | undefined, occasion: Occasion): Truth {
  const text = conditionText(written ?? "");
  if (text === "") return true;
  if (text.includes("${{")) return null;
  const tokens = Array.from(text.toLowerCase().matchAll(TOKEN), ([token]) => token.trim()).filter(Boolean);
  return evaluate(tokens, occasion);
}

/** Without one of these, GitHub skips a job whose `needs` failed or were skipped, whatever else its `if` says. */
export function outlivesNeeds(written: string | null | undefined): boolean {
  return /\b(?:always|cancelled|failure)\(\s*\)|!\s*success\(/i.test(written ?? "");
}

function evaluate(tokens: string[], occasion: Occasion): Truth {
  for (const [operator, decisive] of [
    ["||", true],
    ["&&", false],
  ] as const) {
    const parts = splitAt(operator, tokens);
    if (parts.length === 1) continue;
    const truths = parts.map((part) => evaluate(part, occasion));
    return truths.includes(decisive) ? decisive : truths.includes(null) ? null : !decisive;
  }
  if (tokens.join("") === "!cancelled()") return true;
  const isComparison = splitAt("==", tokens).length > 1 || splitAt("!=", tokens).length > 1;
  if (!isComparison && tokens[0] === "!") return negated(evaluate(tokens.slice(1), occasion));
  if (!isComparison && tokens[0] === "(" && tokens.at(-1) === ")") return evaluate(tokens.slice(1, -1), occasion);
  return fact(tokens.join(""), occasion);
}

/** Outside brackets. */
function splitAt(operator: string, tokens: string[]): string[][] {
  const parts: string[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += token === "(" ? 1 : token === ")" ? -1 : 0;
    if (token === operator && depth === 0) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

function fact(text: string, occasion: Occasion): Truth {
  if (["true", "always()", "success()"].includes(text)) return true;
  if (text === "false") return false;
  if (occasion.unlabelled && /^contains\(github\.event\.pull_request\.labels\.[^()]*\)$/.test(text)) return false;
  if (occasion.event === "pull_request" && /^startswith\(github\.ref,'refs\/(?:heads|tags)\b[^']*'\)$/.test(text))
    return false;
  const [, name = "", sign, value = ""] = COMPARISON.exec(text.replace(/^('[^']*')([!=]=)(.+)$/, "$3$2$1")) ?? [];
  const equal = equals(name, value, occasion);
  return sign === "!" ? negated(equal) : equal;
}

function equals(name: string, value: string, { event, base }: Occasion): Truth {
  if (name === "github.event_name") return value === event;
  if (name === "github.base_ref" && base && event.startsWith("pull_request")) return value === base.toLowerCase();
  // There it is refs/pull/N/merge.
  if (name === "github.ref" && event === "pull_request" && BRANCH_OR_TAG.test(value)) return false;
  return null;
}

function negated(truth: Truth): Truth {
  return truth === null ? null : !truth;
}
