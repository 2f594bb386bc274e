// The results of _bridge/git/status and _bridge/git/diff.

export interface ChangedFile {
  path: string;
  from?: string;
  status: "added" | "modified" | "deleted" | "renamed" | "untracked" | "conflicted";
  staged: boolean;
  oldMode?: string;
  newMode?: string;
  added: number;
  removed: number;
  omitted?: "binary" | "large" | "deferred" | "repository" | "unreadable";
}

export interface GitStatus {
  branch?: string;
  commit?: string;
  files: ChangedFile[];
  more?: number;
}

export interface GitDiff extends ChangedFile {
  patch: string;
  cut?: boolean;
}
