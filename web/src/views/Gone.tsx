import type { VNode } from "preact";
import { href } from "../state/route.ts";

/** Stands in for a session or a terminal that cannot be shown. */
export function Gone({ reason }: { reason: string }): VNode {
  return (
    <div class="blank">
      <h2>{reason}</h2>
      <a class="button" href={href({})}>
        Start a new one
      </a>
    </div>
  );
}
