import { type Stop, stopAll } from "../browser/events.ts";

/** A place in the browser's window, or a distance, in pixels. */
export interface Point {
  x: number;
  y: number;
}

interface GestureHandlers {
  tap(): void;
  /** The finger has rested at `at`. */
  hold(at: Point): void;
  /** The finger has moved on after a hold. */
  drag(to: Point): void;
  /** The view should move by this distance, for a finger that went down at `from`. Reports whether it can go on. */
  scroll(by: Point, from: Point): boolean;
  pinch(factor: number, center: Point): void;
  pinchEnd(): void;
}

/** A finger that moves less than this many pixels has not moved. */
const SLOP = 8;
const HOLD_MS = 450;
/** A swipe's speed is measured over its last part, of this length. */
const SPEED_WINDOW_MS = 100;
/** Momentum falls to 1/e in this time, about as in the phone's own lists. */
const DECAY_MS = 350;
/** Below this speed, in pixels a millisecond, there is no momentum. */
const MIN_SPEED = 0.08;

const pointOf = ({ clientX, clientY }: PointerEvent): Point => ({ x: clientX, y: clientY });
const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

/** Reads taps, holds, swipes and pinches on an element that has `touch-action: none`. The mouse is left alone. */
export class Gestures {
  readonly #handlers: GestureHandlers;
  readonly #fingers = new Map<number, Point>();
  /** `braking` is a press that stopped the momentum, and so is no tap. */
  #state: "pressing" | "braking" | "holding" | "swiping" | "pinching" = "pressing";
  #start: Point = { x: 0, y: 0 };
  /** Whether the swipe began up or down, and so ignores sideways drift. */
  #vertical = false;
  #trail: (Point & { time: number })[] = [];
  #holdTimer: number | undefined;
  #momentumFrame: number | undefined;

  constructor(handlers: GestureHandlers) {
    this.#handlers = handlers;
  }

  watch(element: HTMLElement): Stop {
    const controller = new AbortController();
    const options = { signal: controller.signal, capture: true };
    let byTouch = false;
    const onPointer = (event: PointerEvent) => {
      byTouch = event.pointerType !== "mouse";
      if (byTouch && event.type === "pointerdown") this.#down(event);
      else if (!this.#fingers.has(event.pointerId)) return;
      else if (event.type === "pointermove") this.#move(event);
      else this.#up(event);
    };
    // Browsers follow a touch with mouse events. A tap for the keyboard must not click on a program's "Yes".
    const onMouse = (event: MouseEvent) => {
      if (!byTouch) return;
      event.preventDefault();
      event.stopPropagation();
    };
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const)
      element.addEventListener(type, onPointer, options);
    for (const type of ["mousedown", "mousemove", "contextmenu"] as const)
      element.addEventListener(type, onMouse, options);
    // Left to itself, Chrome starts an unseen fling of its own, and spends the next tap on stopping it.
    element.addEventListener("touchmove", (event) => event.preventDefault(), { ...options, passive: false });
    return stopAll(
      () => controller.abort(),
      () => clearTimeout(this.#holdTimer),
      () => this.stopMomentum(),
    );
  }

  stopMomentum(): void {
    if (this.#momentumFrame !== undefined) cancelAnimationFrame(this.#momentumFrame);
    this.#momentumFrame = undefined;
  }

  #down(event: PointerEvent): void {
    const at = pointOf(event);
    if (event.isPrimary) this.#fingers.clear();
    this.#fingers.set(event.pointerId, at);
    clearTimeout(this.#holdTimer);
    if (this.#fingers.size > 1) {
      this.#state = "pinching";
      return;
    }
    this.#state = this.#momentumFrame === undefined ? "pressing" : "braking";
    this.stopMomentum();
    this.#start = at;
    this.#trail = [{ ...at, time: event.timeStamp }];
    this.#holdTimer = window.setTimeout(() => {
      this.#state = "holding";
      this.#handlers.hold(at);
    }, HOLD_MS);
  }

  #move(event: PointerEvent): void {
    const at = pointOf(event);
    const before = this.#fingers.get(event.pointerId) ?? at;
    if (this.#state !== "swiping" && this.#state !== "pinching" && distance(at, this.#start) < SLOP) return;
    this.#fingers.set(event.pointerId, at);
    if (this.#state === "holding") this.#handlers.drag(at);
    else if (this.#state === "pinching") this.#pinch(event.pointerId, before, at);
    else this.#swipe(before, at, event.timeStamp);
  }

  #pinch(finger: number, before: Point, at: Point): void {
    const other = [...this.#fingers].find(([id]) => id !== finger)?.[1];
    if (!other || distance(before, other) < SLOP) return;
    const center = { x: (at.x + other.x) / 2, y: (at.y + other.y) / 2 };
    this.#handlers.pinch(distance(at, other) / distance(before, other), center);
  }

  #swipe(before: Point, at: Point, time: number): void {
    if (this.#state !== "swiping") {
      clearTimeout(this.#holdTimer);
      this.#state = "swiping";
      this.#vertical = Math.abs(at.y - before.y) > 2 * Math.abs(at.x - before.x);
    }
    this.#trail = [...this.#trail.filter((point) => time - point.time <= SPEED_WINDOW_MS), { ...at, time }];
    this.#scroll(before.x - at.x, before.y - at.y);
  }

  #scroll(x: number, y: number): boolean {
    return this.#handlers.scroll({ x: this.#vertical ? 0 : x, y }, this.#start);
  }

  #up(event: PointerEvent): void {
    clearTimeout(this.#holdTimer);
    this.#fingers.delete(event.pointerId);
    if (this.#fingers.size > 0) return;
    if (this.#state === "pinching") this.#handlers.pinchEnd();
    if (event.type === "pointercancel") return;
    if (this.#state === "pressing") this.#handlers.tap();
    if (this.#state === "swiping") this.#startMomentum(event.timeStamp);
  }

  #startMomentum(liftedAt: number): void {
    const recent = this.#trail.filter(({ time }) => liftedAt - time <= SPEED_WINDOW_MS);
    const [first, last] = [recent[0], recent.at(-1)];
    if (!first || !last || first.time === last.time) return;
    const elapsed = last.time - first.time;
    const speed = { x: (first.x - last.x) / elapsed, y: (first.y - last.y) / elapsed };
    const began = performance.now();
    const glide = (share: number) => {
      const left = Math.exp((began - performance.now()) / DECAY_MS);
      const travel = DECAY_MS * (share - left);
      const goesOn =
        Math.hypot(speed.x, speed.y) * share > MIN_SPEED && this.#scroll(speed.x * travel, speed.y * travel);
      this.#momentumFrame = goesOn ? requestAnimationFrame(() => glide(left)) : undefined;
    };
    this.#momentumFrame = requestAnimationFrame(() => glide(1));
  }
}
