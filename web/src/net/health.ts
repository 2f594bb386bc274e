/**
 * Whether anything answers at a computer's address. It asks for no answer to read, so it needs no token, and works with
 * an older Bridge too. Only from the page's own origin can a proxy's word that Bridge is down be told from Bridge's.
 */
export function answers(address: URL, signal: AbortSignal): Promise<boolean> {
  return fetch(new URL("healthz", address), { mode: "no-cors", cache: "no-store", signal }).then(
    ({ status }) => status < 500,
    () => false,
  );
}
