// The path keeps two Bridges behind one proxy apart.
const prefix = `bridge:${location.pathname}:`;

/** JSON values that outlive a reload. */
export const storage = {
  get<T>(key: string): T | undefined {
    return JSON.parse(localStorage.getItem(prefix + key) ?? "null") ?? undefined;
  },
  /** Reports whether there was room. */
  set(key: string, value: unknown): boolean {
    try {
      localStorage.setItem(prefix + key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
  remove(key: string): void {
    localStorage.removeItem(prefix + key);
  },
  /** The values of all keys that begin with `start`. */
  all<T>(start: string): T[] {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix + start));
    return keys.flatMap((key) => storage.get<T>(key.slice(prefix.length)) ?? []);
  },
};
