import { useEffect, useState } from "preact/hooks";
import { call, status } from "../net/connection.ts";
import { explain } from "../state/toast.ts";

interface Answer<T> {
  result?: T;
  error?: string;
}

/** Asks again whenever the parameters, the socket or `occasion` change, and keeps the last answer meanwhile. */
export function useCall<T>(method: string, params: object = {}, delayMs = 0, occasion?: unknown): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  const online = status.value === "online";
  useEffect(() => {
    if (!online) return;
    let wanted = true;
    const timer = setTimeout(async () => {
      const next = await call<T>(method, params).then(
        (result) => ({ result }),
        (error) => ({ error: explain(error) }),
      );
      if (wanted) setAnswer(next);
    }, delayMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [method, JSON.stringify(params), online, delayMs, occasion]);
  return answer;
}
