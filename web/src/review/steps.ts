// Which git steps a branch can take next, and how each is described.
import type { ChangedFile, GitDescription } from "../net/api.gen.ts";
import { count, grouped } from "../text/format.ts";

export type StepName = "commit" | "merge" | "pushBase" | "push" | "pullRequest" | "update" | "discard";

export interface Step {
  name: StepName;
  label: string;
  /** What it would do, or why it cannot be taken. */
  detail: string;
  possible: boolean;
  /** It is a likely next step. */
  suggested: boolean;
}

/** The steps that suit a session, in the order in which work is landed. */
export function stepsFor(git: GitDescription): Step[] {
  const { branch, base, ahead, behind, uncommitted, remote, unpushed, baseUnpushed, gh, blocked } = git;
  const steps: Step[] = [];
  const add = (name: StepName, label: string, detail: string, obstacle?: string | false, suggested = true) =>
    steps.push({ name, label, detail: obstacle || detail, possible: !obstacle, suggested: suggested && !obstacle });
  const commits = (n: number, target = "") => `${count(n, "commit")} to ${target}`;
  const clean = uncommitted === 0 && "Nothing is uncommitted";
  const stuck = Boolean(blocked) && "Not possible now";
  const offline = stuck || (!remote && "This repository has no remote");
  const merged = Boolean(base) && ahead === 0 && `No commits that ${base} lacks`;

  add("commit", "Commit…", count(uncommitted, "uncommitted file"), clean);
  if (base) {
    add("merge", "Merge…", `${count(ahead, "commit")} into ${base}`, stuck || merged);
    const pushed = baseUnpushed === 0 && `${remote} has all of ${base}`;
    add("pushBase", `Push ${base}`, commits(baseUnpushed, remote), offline || pushed, ahead === 0 && !uncommitted);
  }
  add("push", "Push", commits(unpushed, `${remote}/${branch}`), offline || (!unpushed && "Nothing to push"), !merged);
  const noGH = !gh && "Needs `gh` on the computer";
  add("pullRequest", "Pull request…", `Pushes ${branch} and opens one`, offline || noGH || merged, Boolean(base));
  if (behind > 0) add("update", `Update from ${base}`, `Brings in ${count(behind, "commit")}`, stuck, false);
  else if (remote) add("update", "Pull", `Brings in what is new on ${remote}`, stuck, false);
  add("discard", "Discard…", "Puts files back as they were last committed", clean, false);
  return steps;
}

/** Where the branch stands, in a few words. */
export function standing({ base, ahead, behind, uncommitted, remote, unpushed }: GitDescription): string {
  const facts = [
    uncommitted && `${grouped(uncommitted)} uncommitted`,
    ahead && `${ahead} ahead`,
    behind && `${behind} behind`,
    !base && remote && unpushed && `${unpushed} to push`,
  ];
  return facts.filter(Boolean).join(" · ") || (base ? `Level with ${base}` : "All committed");
}

/** The paths that a step needs for these changes: a rename has two. */
export function pathsOf(files: ChangedFile[]): string[] {
  return [...new Set(files.flatMap(({ path, from }) => (from ? [from, path] : path)))];
}
