/** Ends something that was started, such as a subscription. */
export type Stop = () => void;

export function stopAll(...stops: Stop[]): Stop {
  return () => {
    for (const stop of stops) stop();
  };
}

export function listen(
  target: EventTarget,
  type: string,
  listener: () => void,
  options?: AddEventListenerOptions,
): Stop {
  target.addEventListener(type, listener, options);
  return () => target.removeEventListener(type, listener, options);
}

/** Calls `listener` when the person returns from another tab or program. */
export function whenBack(listener: () => void): Stop {
  return stopAll(
    listen(window, "focus", listener),
    listen(document, "visibilitychange", () => document.hidden || listener()),
  );
}

/** Calls `listener` when another tab may have changed what is stored. A page in the back/forward cache hears of nothing. */
export function whenStored(listener: () => void): Stop {
  return stopAll(listen(window, "storage", listener), listen(window, "pageshow", listener));
}

/** Runs `work` once the next frame has been painted, which an effect does not promise. */
export function afterPaint(work: () => void): void {
  requestAnimationFrame(() => setTimeout(work));
}
