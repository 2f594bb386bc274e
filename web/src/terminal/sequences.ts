// What keys send to a program.

export const ESC = "\x1b";

/** Alt+Enter. Claude Code, Codex and zsh start a new line on it, and bash at least runs nothing. */
export const NEW_LINE = `${ESC}\r`;

export const CTRL_END = `${ESC}[1;5F`;

/** Each arrow, with the last letter of its sequence. */
export const arrows = { Up: "A", Down: "B", Right: "C", Left: "D" } as const;

export type Arrow = keyof typeof arrows;

export interface Modifiers {
  ctrl: boolean;
  alt: boolean;
}

export const arrowKey = (arrow: Arrow, applicationMode: boolean): string =>
  ESC + (applicationMode ? "O" : "[") + arrows[arrow];

/** Returns what a key sends while modifiers are held. Longer text stays as it is. */
export function withModifiers(key: string, { ctrl, alt }: Modifiers): string {
  if (!ctrl && !alt) return key;
  if (key.startsWith(ESC) && /^[[O][A-D]$/.test(key.slice(1)))
    return `${ESC}[1;${1 + (alt ? 2 : 0) + (ctrl ? 4 : 0)}${key.at(-1)}`;
  if (key.length > 1) return key;
  return (alt ? ESC : "") + (ctrl && /[ @-_a-z]/.test(key) ? String.fromCharCode(key.charCodeAt(0) & 0x1f) : key);
}

export const isFocusReport = (data: string): boolean => data === `${ESC}[I` || data === `${ESC}[O`;

/** Tells the mouse's reports, and the replies to a program's queries, from what a person types. */
export const isReport = (data: string): boolean =>
  data.startsWith(ESC) && /^(\[<[\d;]+[Mm]|\[[?>]?[\d;]+([cnRt]|\$y)|[\]P].+)$/.test(data.slice(1));

/** Drops control characters, with which pasted text could end its brackets and go on as keys. */
export const pastable = (text: string): string => text.replace(/(?![\t\n\r])\p{Cc}/gu, "");
