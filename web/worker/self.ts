export const worker = self as unknown as ServiceWorkerGlobalScope;
export const scope = worker.registration.scope;
