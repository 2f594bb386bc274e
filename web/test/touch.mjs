// Fingers, as the browser gets them from a touch screen.

const FRAME_SECONDS = 1 / 60;
const STEPS = 6;

export async function fingers(page) {
  const session = await page.context().newCDPSession(page);
  // The events carry their own times, so that a swipe has the same speed on a busy machine.
  let timestamp = 0;
  const send = (type, touchPoints, frames = 1) => {
    timestamp = type === "touchStart" ? Date.now() / 1000 : timestamp + frames * FRAME_SECONDS;
    return session.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp });
  };
  const move = async (paths) => {
    for (let step = 1; step <= STEPS; step++) {
      const along = (from, to) => from + ((to - from) * step) / STEPS;
      await send(
        "touchMove",
        paths.map(([from, to]) => ({ x: along(from.x, to.x), y: along(from.y, to.y) })),
      );
    }
  };
  const stroke = async (paths, restFrames) => {
    await send(
      "touchStart",
      paths.map(([from]) => from),
    );
    await move(paths);
    await send("touchEnd", [], restFrames);
  };
  return {
    /** The finger rests before it lifts. */
    drag: (from, to) => stroke([[from, to]], 30),
    /** The finger lifts while it moves. */
    flick: (from, to) => stroke([[from, to]], 1),
    pinch: ({ x, y }, fromGap, toGap) =>
      stroke(
        [-0.5, 0.5].map((side) => [fromGap, toGap].map((gap) => ({ x: x + side * gap, y }))),
        30,
      ),
    /** Holds until `held` settles. */
    async hold(at, held) {
      await send("touchStart", [at]);
      await held();
      await send("touchEnd", [], 60);
    },
  };
}
