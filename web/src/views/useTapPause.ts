import { useRef, useState } from "preact/hooks";

/** The longest gap within a double tap, by the default of desktop systems. */
export const DOUBLE_TAP_MS = 500;

/**
 * For a press that puts another control under the finger. The flag is set for a moment
 * after each call of the function, and that control must ignore presses while it is.
 */
export function useTapPause(): [boolean, () => void] {
  const [paused, setPaused] = useState(false);
  const timer = useRef<number | undefined>(undefined);
  const pause = () => {
    clearTimeout(timer.current); // not in an effect, before which an earlier press's timer could end this pause
    timer.current = window.setTimeout(() => setPaused(false), DOUBLE_TAP_MS);
    setPaused(true);
  };
  return [paused, pause];
}
