// The page is served from the browser's storage, so it has to learn of a newer build by itself.
import { signal } from "@preact/signals";
import { HOME } from "../net/address.ts";
import type { Connection } from "../net/connection.ts";

/** Whether a reload would bring another build of the page. */
export const upgraded = signal(false);

/** `connection` leads to the computer that served the page. An upgrade restarts Bridge, so each new socket is a time to look. */
export function installWorker(connection: Connection): void {
  // There are no service workers over plain HTTP. Without one, the page can neither open offline nor notify.
  if (!navigator.serviceWorker) return;
  const running = document.querySelector<HTMLMetaElement>("meta[name=build]")?.content;
  new BroadcastChannel(HOME.href).onmessage = ({ data: stored }) => {
    upgraded.value = stored !== running;
  };
  const register = () => navigator.serviceWorker.register("sw.js");
  register().catch(() => {}); // the next socket tries again
  connection.whenOnline(() =>
    register()
      .then((registration) => registration.update())
      .catch(() => {}),
  );
}
