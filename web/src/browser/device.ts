/** Whether the page runs as an installed app. */
export const installed = matchMedia("(display-mode: standalone)").matches;

/** A name by which to know this device in `bridge devices`. */
export function deviceName(): string {
  const find = (names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const browser = installed
    ? "App"
    : (find(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "Browser");
  const system = find(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return system ? `${browser} on ${system}` : browser;
}
