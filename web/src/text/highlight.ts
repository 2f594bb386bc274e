// Loaded on demand, with the first code block.
import hljs from "highlight.js/lib/common";

/** Returns HTML in which all of the code is escaped, or undefined for an unknown language. */
export function highlight(code: string, language: string): string | undefined {
  return hljs.getLanguage(language) && hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
