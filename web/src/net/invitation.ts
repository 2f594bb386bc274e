// What a person enters to pair another computer.

export interface Invitation {
  address: URL;
  /** Empty unless a whole link was entered. */
  code: string;
}

/** Reads a pairing link or an address, in any form that `bridge pair` prints. A bare host gets the page's scheme. */
export function parseInvitation(entered: string, page: URL): Invitation | undefined {
  const text = entered.trim().replace(/^ws(s?:\/\/.*\/)acp$/i, "http$1");
  let url: URL;
  try {
    url = new URL(text.includes("://") ? text : `${page.protocol}//${text}`);
  } catch {
    return;
  }
  // In https://desk@elsewhere, the host is not the one that a person sees first.
  if (!/^https?:$/.test(url.protocol) || url.username || url.password) return;
  const address = new URL(url.origin + url.pathname.replace(/\/*$/, "/"));
  return { address, code: new URLSearchParams(url.hash.slice(1)).get("pair") ?? "" };
}

/** Reads a code, or a link with one, that was entered for the computer at `address`. No other computer may get it. */
export function codeFor(address: URL, entered: string): string {
  if (!/[/#]/.test(entered)) return entered.trim();
  const link = parseInvitation(entered, address);
  if (!link?.code) throw new Error("That is neither a pairing code nor a link with one.");
  if (link.address.href !== address.href)
    throw new Error(
      `That link is for ${link.address}, not ${address}. If they are the same computer, enter only the code at its end.`,
    );
  return link.code;
}

export const isLoopback = ({ hostname }: URL): boolean => /^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost)$/.test(hostname);

/** Whether the browser will refuse to let the page reach an address. Safari refuses loopback too. */
export function isMixedContent(address: URL, page: URL): boolean {
  return page.protocol === "https:" && address.protocol === "http:" && !isLoopback(address);
}
