import type { VNode } from "preact";
import { splitPath } from "../text/format.ts";

/** A changed file's status and name, and then its folder, which is the first to be cut short. */
export function FileName({ path, status }: { path: string; status: string }): VNode {
  const [folder, name] = splitPath(path);
  return (
    <>
      <span class={`file-status ${status}`} role="img" aria-label={status} title={status}>
        {status === "conflicted" ? "!" : status.charAt(0).toUpperCase()}
      </span>
      <span class="path" title={path}>
        <bdi>{name}</bdi> {folder && <small>{folder}</small>}
      </span>
    </>
  );
}
