// Keeps the page's own files, so that it opens without waiting for the network. Nothing that needs a token is kept.
// Each build has its own worker, which the browser finds by itself, and its own cache.
import { computer, scope, worker } from "./self.ts";

/** Filled in by vite.config.ts. The page has the same `id` in its head. */
declare const BUILD: { id: string; files: string[] };

const { id, files } = BUILD;
const cacheName = `${scope} ${id}`;
const urls = files.map((file) => scope + file);

async function install(): Promise<void> {
  try {
    await (await caches.open(cacheName)).addAll([scope, ...urls]);
  } catch (error) {
    // After a failure of the network the browser tries again. Without storage, the worker can still notify.
    if (error instanceof TypeError) throw error;
  }
  await worker.skipWaiting();
}

async function activate(): Promise<void> {
  await worker.clients.claim();
  new BroadcastChannel(scope).postMessage(id);
  const earlier = (await caches.keys()).filter((name) => name.split(" ")[0] === scope && name !== cacheName);
  for (const name of earlier.slice(0, -1)) await caches.delete(name); // open tabs still run the last of them
}

function stored(url: string, options?: MultiCacheQueryOptions): Promise<Response | undefined> {
  return caches.match(url, { ignoreVary: true, ...options }).catch(() => undefined);
}

/** Renews the stored page and its headers. If the address now gives another build or a proxy's login, the next visit shows that. */
async function renewPage(response: Response): Promise<void> {
  const cache = await caches.open(cacheName);
  if (response.ok && (await response.clone().text()).includes(id)) await cache.put(scope, response);
  else if (response.ok || response.type === "opaqueredirect" || response.status === 401)
    await cache.delete(scope, { ignoreVary: true });
}

async function answerPage(event: FetchEvent): Promise<Response> {
  const fetched = fetch(event.request);
  event.waitUntil(fetched.then((response) => renewPage(response.clone())).catch(() => {})); // Bridge is away
  return (await stored(scope, { cacheName })) ?? fetched;
}

async function answerFile(request: Request): Promise<Response> {
  return (await stored(request.url, { cacheName })) ?? (await stored(request.url)) ?? fetch(request);
}

// Another computer's registration only notifies. No page is in its scope.
if (!computer) {
  worker.addEventListener("install", (event) => event.waitUntil(install()));
  worker.addEventListener("activate", (event) => event.waitUntil(activate()));
}
worker.addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/#.*/, "");
  if (url === scope) event.respondWith(answerPage(event));
  else if (urls.includes(url) || url.startsWith(`${scope}assets/`)) event.respondWith(answerFile(event.request));
});
