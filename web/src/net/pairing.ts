import { signal } from "@preact/signals";
import { storage } from "../browser/storage.ts";

/** This device's token, shared by its tabs. */
export const token = signal(storage.get<string>("token"));

/** Whether the token was refused, as opposed to never issued. */
export const revoked = signal(false);

addEventListener("storage", () => {
  token.value = storage.get<string>("token");
});

/** Trades a code for a token, or throws the reason why not. */
export async function pair(code: string, name: string): Promise<void> {
  const response = await fetch("pair", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ code: code.trim(), name }),
  }).catch(() => {
    throw new Error("Bridge cannot be reached. Is it running?");
  });
  if (!response.ok) throw new Error(await response.text());
  const issued: { token: string } = await response.json();
  storage.set("token", issued.token);
  revoked.value = false;
  token.value = issued.token;
}

/** Forgets the token if Bridge says that it is no good. A socket's failure does not tell. */
export async function checkToken(): Promise<void> {
  const checked = token.peek();
  const response = await fetch("token", { headers: { Authorization: `Bearer ${checked}` }, cache: "no-store" }).catch(
    () => undefined,
  );
  if (response?.status !== 401 || token.peek() !== checked) return;
  storage.remove("token");
  revoked.value = true;
  token.value = undefined;
}

/** A name by which to know this device in `bridge devices`. */
export function deviceName(): string {
  const find = (names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const browser = find(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "Browser";
  const system = find(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return system ? `${browser} on ${system}` : browser;
}
