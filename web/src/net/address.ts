// A computer's address is that of its own page, and ends in a slash.

/** The computer that served this page. */
export const HOME = new URL(".", location.href);

/** As a person would write it, such as `desk.example/bridge`. */
export function shortAddress({ host, pathname }: URL): string {
  return host + pathname.slice(0, -1);
}

/** What routes call a computer. It is the same on every device, and empty for the one that served the page. */
export function computerId(address: URL): string {
  return shortAddress(address) === shortAddress(HOME) ? "" : shortAddress(address);
}
