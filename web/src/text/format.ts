import type { ContentBlock } from "../net/api.gen.ts";

export function baseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

/** A path as seen from a directory, if it lies inside. */
export function relative(path: string, dir: string): string {
  return path.startsWith(`${dir}/`) ? path.slice(dir.length + 1) : path;
}

export function pretty(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/** Blocks as text, with a word for each that has none. */
export function plain(blocks: ContentBlock[]): string {
  return blocks.map((block) => block.text ?? `[${nameOf(block)}]`).join(" ");
}

/** What to call a block that is not text. */
export function nameOf({ name, resource, type }: ContentBlock): string {
  if (name || !resource) return name ?? type;
  try {
    return decodeURIComponent(baseName(resource.uri));
  } catch {
    return baseName(resource.uri);
  }
}

export function withoutColours(output: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: an escape sequence begins with one
  return output.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "");
}

// The first use of `Intl` costs a tenth of the page's start, so nothing that a session's first frame shows may need it.

export function compact(n: number): string {
  return n.toLocaleString("en", { notation: "compact" });
}

/** A whole number with commas between its thousands. */
export function grouped(n: number): string {
  return String(n).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** The day of a time, as a heading. */
export function period(at: number): string {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - at) / 86_400_000);
  if (days <= 0) return "Today";
  if (days === 1) return "Yesterday";
  return days <= 7 ? "Last 7 days" : "Earlier";
}

export function count(n: number, noun: string): string {
  return `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;
}

let ago: Intl.RelativeTimeFormat | undefined;
const units = [
  ["year", 31_536e6],
  ["month", 2_592e6],
  ["day", 864e5],
  ["hour", 36e5],
  ["minute", 6e4],
] as const;

/** How long ago a time was, in its largest unit. */
export function age(at: number): string {
  ago ??= new Intl.RelativeTimeFormat("en", { style: "narrow" });
  const past = Date.now() - at;
  const [unit, ms] = units.find(([, size]) => past >= size) ?? [];
  return unit && ms ? ago.format(-Math.floor(past / ms), unit) : "just now";
}

/** A time as it follows a verb: "at 14:05" today, and otherwise "on Jan 2 at 14:05". */
export function moment(at: number): string {
  const date = new Date(at);
  const time = `at ${date.toLocaleTimeString(undefined, { timeStyle: "short" })}`;
  if (date.toDateString() === new Date().toDateString()) return time;
  return `on ${date.toLocaleDateString("en", { month: "short", day: "numeric" })} ${time}`;
}

/** A path's folder and name. A quoted path stays whole. */
export function splitPath(path: string): [folder: string, name: string] {
  const slash = path.startsWith('"') ? -1 : path.lastIndexOf("/");
  return [path.slice(0, Math.max(slash, 0)), path.slice(slash + 1)];
}
