export const worker = self as unknown as ServiceWorkerGlobalScope;

/** The page's address. */
export const scope = new URL(".", worker.location.href).href;

/** The id of the other computer whose pushes this registration takes, or "" in the page's own. See src/state/workers.ts. */
export const computer = worker.registration.scope.slice(`${scope}computers/`.length, -1);
