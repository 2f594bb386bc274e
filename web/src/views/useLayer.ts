import { useLayoutEffect, useRef } from "preact/hooks";
import { addLayer } from "../browser/history.ts";

/** Has the browser's Back call `onClose`, for as long as the caller is rendered and `open`. */
export function useLayer(onClose: () => void, open = true): void {
  const latest = useRef(onClose);
  latest.current = onClose;
  useLayoutEffect(() => (open ? addLayer(() => latest.current()) : undefined), [open]);
}
