// A registration of the service worker has one push subscription, bound to one computer's key.
// So each other computer has a registration of its own, under a scope that names it and holds no page.
import { HOME } from "../net/address.ts";

function scopeOf(computerId: string): string {
  return new URL(computerId && `computers/${computerId}/`, HOME).href;
}

export async function findWorker(computerId: string): Promise<ServiceWorkerRegistration | undefined> {
  const registrations = await navigator.serviceWorker?.getRegistrations();
  return registrations?.find(({ scope }) => scope === scopeOf(computerId));
}

/** Returns a registration that can subscribe. Another computer's notifications show its `name`. */
export async function registerWorker(computerId: string, name: string): Promise<ServiceWorkerRegistration> {
  const script = computerId ? `sw.js?${new URLSearchParams({ name })}` : "sw.js";
  const registration = await navigator.serviceWorker.register(script, { scope: scopeOf(computerId) });
  while (!registration.active) {
    const coming = registration.installing ?? registration.waiting;
    if (!coming) throw new Error("The service worker could not be installed.");
    await new Promise((resolve) => coming.addEventListener("statechange", resolve, { once: true }));
  }
  return registration;
}
