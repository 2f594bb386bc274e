import type { RefObject } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Reference } from "../net/api.gen.ts";
import { explain } from "../state/toast.ts";
import { useComputer } from "./useComputer.ts";

/** Returns an address for a blob, which lasts as long as the view shows it. */
export function useBlobUrl(blob: Blob | undefined): string | undefined {
  const url = useMemo(() => blob && URL.createObjectURL(blob), [blob]);
  useEffect(() => (url ? () => URL.revokeObjectURL(url) : undefined), [url]);
  return url;
}

function useInView(element: RefObject<Element | null>): boolean {
  const [inView, setInView] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setInView(Boolean(entries.at(-1)?.isIntersecting)));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return inView;
}

/**
 * Returns the best that there is of a picture, and fetches its sharp preview while the element is in view.
 * After a failure it tries again on the next socket.
 */
export function usePreview(
  { id }: Reference,
  type: string,
  element: RefObject<Element | null>,
): { source?: string; failed: boolean } {
  const { connection, previews } = useComputer();
  const shown = useRef(previews.get(id)); // it stays when newer ones take its place in memory
  if (!shown.current?.sharp) shown.current = previews.get(id) ?? shown.current;
  const [failed, setFailed] = useState(false);
  const wanted = useInView(element) && !shown.current?.sharp;
  useEffect(() => {
    if (!wanted) return;
    const controller = new AbortController();
    const { signal } = controller;
    previews.sharpen(id, { type, signal }).catch(() => signal.aborted || setFailed(true));
    return () => controller.abort();
  }, [wanted, connection.online]);
  return { source: shown.current?.source, failed: failed && !shown.current };
}

interface Transfer {
  /** How much has come, while it is being fetched. */
  percent?: number;
  error?: string;
  /** Begins to fetch it, or begins again. */
  start(): void;
  stop(): void;
}

/** Fetches all of an attachment when asked to, and passes it to `take`. */
export function useTransfer(reference: Reference, type: string, take: (whole: Blob) => void): Transfer {
  const { attachments } = useComputer().connection;
  const [state, setState] = useState<Pick<Transfer, "percent" | "error">>({});
  const controller = useRef<AbortController | undefined>(undefined);
  const stop = () => {
    controller.current?.abort();
    setState({});
  };
  const start = async () => {
    stop();
    controller.current = new AbortController();
    const { signal } = controller.current;
    const onProgress = (bytes: number) => setState({ percent: Math.floor((100 * bytes) / reference.size) });
    setState({ percent: 0 });
    try {
      take(await attachments.whole(reference.id, { type, signal, onProgress }));
      setState({});
    } catch (error) {
      if (!signal.aborted) setState({ error: explain(error) });
    }
  };
  return { ...state, start, stop };
}
