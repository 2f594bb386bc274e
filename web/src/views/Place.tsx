import { Columns2, GitBranch } from "lucide-preact";
import type { VNode } from "preact";
import { compared, isComparisonTag } from "../state/comparison.ts";
import { computers } from "../state/computers.ts";
import type { RosterItem } from "../state/roster.ts";
import { href } from "../state/route.ts";
import { projectName, projectPath } from "../text/place.ts";
import { useComputer } from "./useComputer.ts";

/** Where a session or a terminal works, in one line. */
export function Place({
  cwd,
  worktree,
  agentName,
  tags,
}: Pick<RosterItem, "cwd" | "worktree" | "agentName" | "tags">): VNode {
  const computer = useComputer();
  const folder = computer.roster.folderNames.value.get(projectPath({ cwd, worktree }));
  const labels = tags.filter((tag) => !isComparisonTag(tag)).map((tag) => `#${tag}`);
  const branch = worktree?.branch.replace(/^bridge\//, ""); // all that Bridge names begin alike
  return (
    <span class="title where" title={cwd}>
      {[computers.label(computer), folder ?? projectName({ cwd, worktree }), agentName].filter(Boolean).join(" · ")}
      {worktree && (
        <>
          <GitBranch role="img" aria-label="on branch" />
          {worktree.removed ? <s title="Its worktree was removed">{branch}</s> : branch}
        </>
      )}
      {labels.map((label) => ` · ${label}`)}
    </span>
  );
}

/** Leads from a session back to the comparison that it is part of. */
export function CompareNote({ tags }: { tags: string[] }): VNode | null {
  const { roster } = useComputer();
  const tag = tags.find(isComparisonTag);
  const others = tag ? compared(roster, tag).length - 1 : 0;
  if (others < 1) return null;
  return (
    <a class="compare-note" href={href({ compare: tag })}>
      <Columns2 />
      Compare with {others === 1 ? "the other agent" : `the ${others} other agents`}
    </a>
  );
}
