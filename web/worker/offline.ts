// Keeps the page's own files, so that the installed app opens while Bridge is out of reach.
// The network always comes first, and nothing that needs a token is kept.
import { scope, worker } from "./self.ts";

/** A few builds' worth of files; the least recently fetched go first. */
const MAX_FILES = 30;

async function keep(request: Request | string, response: Response): Promise<void> {
  const cache = await caches.open(scope);
  await cache.put(request, response);
  for (const old of (await cache.keys()).slice(0, -MAX_FILES)) await cache.delete(old);
}

async function answer(event: FetchEvent, url: string): Promise<Response> {
  const response = await fetch(event.request).catch(() => Response.error());
  if (!response.ok) return (await caches.match(url, { ignoreVary: true })) ?? response;
  event.waitUntil(keep(url, response.clone()));
  return response;
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/#.*/, "");
  if (url === scope || url.startsWith(`${scope}assets/`)) event.respondWith(answer(event, url));
});
