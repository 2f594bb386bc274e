import { HOME } from "./address.ts";

/** Of Vite's manifest, which has an entry for each script of the page. */
interface Chunk {
  file: string;
  css?: string[];
}

/**
 * Puts the views that the first load leaves out into the browser's cache, so that they open while the computer that
 * serves them is away. They are not imported, since a browser never repeats an import that has failed.
 */
export async function prefetchViews(): Promise<void> {
  const get = (file: string) => fetch(new URL(file, HOME), { priority: "low" });
  const chunks: Record<string, Chunk> = await (await get("chunks.json")).json();
  const files = new Set(Object.values(chunks).flatMap(({ file, css = [] }) => [file, ...css]));
  for (const file of files) if (file.startsWith("assets/")) await (await get(file)).arrayBuffer(); // one at a time, for a thin link
}
