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

/** Fetches a picture's preview while the element is in view. After a failure it tries again on the next socket. */
export function usePreview(
  reference: Reference,
  type: string,
  element: RefObject<Element | null>,
): { source?: string; failed: boolean } {
  const { connection, cache } = useComputer();
  const { attachments, online } = connection;
  const [preview, setPreview] = useState(attachments.keptPreview(reference));
  const [failed, setFailed] = useState(false);
  const wanted = useInView(element) && !preview;
  useEffect(() => {
    if (!wanted) return;
    const controller = new AbortController();
    const { signal } = controller;
    const load = async () => {
      const saved = await cache.preview(reference.id);
      if (saved) return setPreview(saved);
      if (!online) return;
      const fetched = await attachments.preview(reference, { type, signal });
      setPreview(fetched);
      void cache.savePreview(reference.id, fetched);
    };
    load().catch(() => signal.aborted || setFailed(true));
    return () => controller.abort();
  }, [wanted, online]);
  return { source: useBlobUrl(preview), failed: failed && !preview };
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
      take(await attachments.whole(reference, { type, signal, onProgress }));
      setState({});
    } catch (error) {
      if (!signal.aborted) setState({ error: explain(error) });
    }
  };
  return { ...state, start, stop };
}
