import { useEffect, useState } from "preact/hooks";
import { computers } from "../state/computers.ts";
import { report } from "../state/toast.ts";

function reportFailure(): void {
  const { home } = computers;
  const when = home.connection.online ? "" : ` when ${computers.nameOf(home)} is back`;
  report(`This view could not be loaded. Reload the page${when}.`);
}

/** Fetches a module that the first load leaves out, as in `useLazy(() => import("./Large.tsx"))`. */
export function useLazy<T>(load: () => Promise<T>): T | undefined {
  const [module, setModule] = useState<T | undefined>(undefined);
  useEffect(() => void load().then(setModule, reportFailure), []);
  return module;
}
