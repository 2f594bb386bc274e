// Highlighting line by line, as data, so that numbers and changed words can be laid over it.
import { highlight } from "../text/highlight.ts";
import type { Line } from "./patch.ts";
import type { Range } from "./words.ts";

export interface Token {
  text: string;
  /** The highlighter's class. */
  look?: string;
  changed?: boolean;
}

/** As much as is highlighted without a pause that one would notice. */
const MAX_CHARS = 100_000;

/** The names that the highlighter does not know as they are. */
const languages = new Map([
  ["vue", "xml"],
  ["svelte", "xml"],
  ["htm", "xml"],
  ["jsonl", "json"],
  ["pyi", "python"],
]);

export function languageOf(path: string): string {
  const ending = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  return languages.get(ending) ?? ending;
}

/** Highlights lines that follow each other. They stay plain if they are many, or the language is unknown. */
function tokenize(lines: string[], language: string): Token[][] {
  const code = lines.join("\n");
  // The HTML parser would drop a NUL, and take a carriage return for the end of a line.
  const html = code.length <= MAX_CHARS && !/[\r\0]/.test(code) && highlight(code, language);
  if (!html) return lines.map((text) => [{ text }]);
  const template = document.createElement("template");
  template.innerHTML = html;
  const rows: Token[][] = [[]];
  const walker = document.createTreeWalker(template.content, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const look = node.parentElement?.className;
    node.textContent?.split("\n").forEach((text, index) => {
      if (index > 0) rows.push([]);
      if (text) rows.at(-1)?.push({ text, look });
    });
  }
  return rows;
}

/** Highlights each side of a diff by itself, since the two mixed are not valid code. */
export function tokenizeDiff(lines: Line[], language: string): Token[][] {
  const side = (without: Line["kind"]) =>
    tokenize(
      lines.filter(({ kind }) => kind !== without).map(({ text }) => text),
      language,
    ).values();
  const before = lines.some(({ kind }) => kind === "removed") ? side("added") : undefined;
  const after = side("removed");
  return lines.map(({ kind, words }) => {
    const old = kind === "added" ? undefined : before?.next().value;
    const tokens = (kind === "removed" ? old : after.next().value) ?? [];
    return words ? markRanges(tokens, words) : tokens;
  });
}

function markRanges(tokens: Token[], ranges: Range[]): Token[] {
  const edges = ranges.flatMap(({ start, end }) => [start, end]);
  let to = 0;
  return tokens.flatMap(({ text, look }) => {
    const from = to;
    to += text.length;
    const starts = [from, ...edges.filter((edge) => edge > from && edge < to)];
    return starts.map((at, index) => ({
      text: text.slice(at - from, (starts[index + 1] ?? to) - from),
      look,
      changed: ranges.some(({ start, end }) => start <= at && at < end),
    }));
  });
}
