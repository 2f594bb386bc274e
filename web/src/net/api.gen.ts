// Code generated from internal/api by "make generate". DO NOT EDIT.

/** What a client may ask of Bridge. */
export interface Methods {
  /** CancelRequest withdraws a request that the server sent, such as an approval that another client has answered. */
  "$/cancel_request": {
    params: CancelOwnRequestParams;
    result: Empty;
  };
  /** ListTasks returns what runs in a session's background. */
  "_bridge/background/list": {
    params: SessionRef;
    result: TaskList;
  };
  /** StopTask ends one of those tasks, and answers once it has ended. */
  "_bridge/background/stop": {
    params: StopTaskParams;
    result: Empty;
  };
  /** AddDevice makes a token for a client that cannot pair by a code. */
  "_bridge/device/add": {
    params: AddDeviceParams;
    result: AddDeviceResult;
  };
  /** InviteDevice returns a code that lets one device pair. */
  "_bridge/device/invite": {
    params: Empty;
    result: Invitation;
  };
  /** ListDevices returns the paired devices, oldest first. */
  "_bridge/device/list": {
    params: Empty;
    result: ListDevicesResult;
  };
  /** DeviceLog returns a page of all pairings and revocations, oldest first. */
  "_bridge/device/log": {
    params: DeviceLogParams;
    result: DeviceLogResult;
  };
  /** RevokeDevice takes a device's token back, and closes its connections. */
  "_bridge/device/revoke": {
    params: RevokeDeviceParams;
    result: RevokeDeviceResult;
  };
  /** ListDirectories lists the directories in one that lies in a workspace, except those that start with a dot. */
  "_bridge/directories": {
    params: ListDirectoriesParams;
    result: ListDirectoriesResult;
  };
  /** Export sends a session as a document in _bridge/export/part notifications, and answers after the last. */
  "_bridge/export": {
    params: ExportParams;
    result: Empty;
  };
  /** FindFiles finds files and directories by a few letters of their paths. It leaves out what git ignores. */
  "_bridge/files/find": {
    params: FindFilesParams;
    result: FindFilesResult;
  };
  /** ListFiles lists one directory at or below a session's or terminal's. */
  "_bridge/files/list": {
    params: ListFilesParams;
    result: ListFilesResult;
  };
  /** ReadFile returns lines of a text file, or a picture. */
  "_bridge/files/read": {
    params: ReadFileParams;
    result: FileContent;
  };
  /** GitBranches lists the branches from which a worktree can start. */
  "_bridge/git/branches": {
    params: GitBranchesParams;
    result: GitBranchesResult;
  };
  /** GitCommit commits files as they are on disk, staged or not. */
  "_bridge/git/commit": {
    params: GitCommitParams;
    result: GitStepResult;
  };
  /** GitContent returns one side of such a change: lines for more context, or a picture. */
  "_bridge/git/content": {
    params: GitContentParams;
    result: FileContent;
  };
  /** GitDescribe says where the session's branch stands, and which steps can be taken. It contacts no remote. */
  "_bridge/git/describe": {
    params: SessionRef;
    result: GitDescription;
  };
  /** GitDiff returns the lines of one change that _bridge/git/status lists. */
  "_bridge/git/diff": {
    params: GitDiffParams;
    result: GitDiffResult;
  };
  /** GitDiffs is GitDiff for several changes, for the cost of one look at the repository. */
  "_bridge/git/diffs": {
    params: GitDiffsParams;
    result: GitDiffsResult;
  };
  /** GitDiscard puts files back as they are in the last commit. */
  "_bridge/git/discard": {
    params: GitDiscardParams;
    result: GitStepResult;
  };
  /** GitMerge merges the commits of the session's branch into its base. */
  "_bridge/git/merge": {
    params: GitMergeParams;
    result: GitStepResult;
  };
  /** GitPullRequest pushes the session's branch and opens a pull request with gh. */
  "_bridge/git/pull_request": {
    params: GitPullRequestParams;
    result: GitStepResult;
  };
  /** GitPush pushes the session's branch or its base, and never by force. */
  "_bridge/git/push": {
    params: GitPushParams;
    result: GitStepResult;
  };
  /** GitRestore undoes a discard. */
  "_bridge/git/restore": {
    params: GitRestoreParams;
    result: GitStepResult;
  };
  /** GitStatus lists the files that have changed at or below a session's or terminal's directory. */
  "_bridge/git/status": {
    params: GitStatusParams;
    result: GitStatusResult;
  };
  /** GitUpdate merges the base into the session's branch. */
  "_bridge/git/update": {
    params: GitUpdateParams;
    result: GitStepResult;
  };
  /** History returns earlier entries of a session's log. */
  "_bridge/history": {
    params: HistoryParams;
    result: HistoryResult;
  };
  /**
   * Thumbnails sends the last few pictures of a session in _bridge/thumbnail notifications, and answers after the last.
   */
  "_bridge/history/thumbnails": {
    params: ThumbnailsParams;
    result: Empty;
  };
  /** WholeEntry returns one entry of the log, unabridged. */
  "_bridge/history/whole": {
    params: WholeEntryParams;
    result: LogEntry;
  };
  /** ListImports lists the agents' own threads that work under the workspaces. */
  "_bridge/import/list": {
    params: Empty;
    result: ListImportsResult;
  };
  /** RunImport imports threads as sessions. One that fails does not stop the others. */
  "_bridge/import/run": {
    params: RunImportParams;
    result: RunImportResult;
  };
  /** Ping does nothing. It is for a browser, which cannot see WebSocket pings. */
  "_bridge/ping": {
    params: Empty;
    result: Empty;
  };
  /** PushStatus returns what this device needs to know to subscribe. */
  "_bridge/push/status": {
    params: Empty;
    result: PushStatusResult;
  };
  /** SubscribePush stores this device's subscription, in place of any with the same device or endpoint. */
  "_bridge/push/subscribe": {
    params: SubscribePushParams;
    result: Empty;
  };
  /** TestPush answers once the push service has taken a test message for this device. */
  "_bridge/push/test": {
    params: Empty;
    result: Empty;
  };
  /** UnsubscribePush removes this device's subscription, if it has one. */
  "_bridge/push/unsubscribe": {
    params: Empty;
    result: Empty;
  };
  /** DropQueue discards held or queued turns. */
  "_bridge/queue/drop": {
    params: QueueParams;
    result: QueueResult;
  };
  /** EditQueue replaces the text of a waiting prompt. */
  "_bridge/queue/edit": {
    params: EditQueueParams;
    result: Empty;
  };
  /** MoveQueue changes the place of a waiting turn. */
  "_bridge/queue/move": {
    params: MoveQueueParams;
    result: Empty;
  };
  /** ReleaseQueue lets held turns run. */
  "_bridge/queue/release": {
    params: QueueParams;
    result: QueueResult;
  };
  /** Search finds passages in one session or in all. */
  "_bridge/search": {
    params: SearchParams;
    result: SearchResult;
  };
  /** DescribeServer says which program the server is. */
  "_bridge/server/describe": {
    params: Empty;
    result: ServerProcess;
  };
  /** ReloadConfig reads the config again. If that fails, the old one stays in force. */
  "_bridge/server/reload": {
    params: Empty;
    result: ReloadConfigResult;
  };
  /**
   * RestartServer hands over to the program now on disk, or fails and changes nothing. After the answer every
   * connection closes with status 1012. Agents and terminals go on.
   */
  "_bridge/server/restart": {
    params: RestartServerParams;
    result: RestartServerResult;
  };
  /** Answer fills in the form of an approval. It is safe to send again. */
  "_bridge/session/answer": {
    params: AnswerParams;
    result: AnswerResult;
  };
  /** ArchiveSession takes an idle session out of the usual list, or brings it back. So does its next turn. */
  "_bridge/session/archive": {
    params: ArchiveSessionParams;
    result: Empty;
  };
  /** ContinueAtReset says whether a session that a limit has stopped goes on by itself at the reset. */
  "_bridge/session/continue_at_reset": {
    params: ContinueParams;
    result: Empty;
  };
  /** GetSession returns one session as a list shows it, archived or not. */
  "_bridge/session/info": {
    params: SessionRef;
    result: ListedSession;
  };
  /** LabelSession sets a session's title, its tags, or whether it has been seen. */
  "_bridge/session/label": {
    params: LabelSessionParams;
    result: Empty;
  };
  /** Rewind takes the files and the agents' memory back to before a turn. */
  "_bridge/session/rewind": {
    params: RewindParams;
    result: Rewind;
  };
  /** PreviewRewind says what a rewind or its undo would change, and changes nothing. */
  "_bridge/session/rewind_preview": {
    params: PreviewRewindParams;
    result: RewindPreview;
  };
  /** UndoRewind takes the files and the agents' memory back to before a rewind, or before an undo. */
  "_bridge/session/rewind_undo": {
    params: UndoRewindParams;
    result: Rewind;
  };
  /** Steer adds a message to the running turn, and answers once the turn has taken it. */
  "_bridge/session/steer": {
    params: PromptParams;
    result: Empty;
  };
  /** StopAgents ends the session's idle agents, which frees their threads for other programs. */
  "_bridge/session/stop": {
    params: SessionRef;
    result: Empty;
  };
  /** ListTurns returns the turns that a rewind or a fork can name, the oldest first. */
  "_bridge/session/turns": {
    params: SessionRef;
    result: ListTurnsResult;
  };
  /**
   * Warm starts the session's agent for a prompt that a person has begun to write, and answers once it is ready. It is
   * a hint: it changes nothing in the session, and an agent's failure is no error.
   */
  "_bridge/session/warm": {
    params: SessionRef;
    result: WarmResult;
  };
  /** WatchSessions asks for _bridge/session/changed from now on. */
  "_bridge/session/watch": {
    params: Empty;
    result: Empty;
  };
  /** Setup says what a new session can be made of. */
  "_bridge/setup": {
    params: Empty;
    result: SetupResult;
  };
  /**
   * ChooseMode returns a mode in which a prompt gets an answer: the one that is named, or else the default, or with no
   * chat model the preferred mode of the first agent that is installed.
   */
  "_bridge/setup/mode": {
    params: ModeChoice;
    result: ModeChoice;
  };
  /** ListPanes returns every terminal, the sessions that work or need a person, and the latest quiet ones. */
  "_bridge/status": {
    params: Empty;
    result: ListPanesResult;
  };
  /** ReadPane reads or searches a terminal's lines, or the end of a session's conversation. */
  "_bridge/status/read": {
    params: ReadPaneParams;
    result: Excerpt;
  };
  /** WaitForPane waits until a pane is in one of some states, or time runs out. */
  "_bridge/status/wait": {
    params: WaitForPaneParams;
    result: WaitForPaneResult;
  };
  /** WatchPanes asks for _bridge/status/changed from now on. */
  "_bridge/status/watch": {
    params: Empty;
    result: Empty;
  };
  /** SummarizePane says what the agent in one pane is doing. */
  "_bridge/summary": {
    params: SummarizePaneParams;
    result: Summary;
  };
  "_bridge/terminal/answer": {
    params: AnswerTerminalParams;
    result: Empty;
  };
  /** AttachTerminal answers, and then sends _bridge/terminal/output until the program exits or the client detaches. */
  "_bridge/terminal/attach": {
    params: AttachTerminalParams;
    result: Terminal;
  };
  /** CastTerminal returns the recent output as a recording. */
  "_bridge/terminal/cast": {
    params: TerminalRef;
    result: CastTerminalResult;
  };
  /** CloseTerminal hangs the program up, kills what is left, and forgets the terminal and its last screen. */
  "_bridge/terminal/close": {
    params: TerminalRef;
    result: Empty;
  };
  /** CreateTerminal starts a program on a new terminal. */
  "_bridge/terminal/create": {
    params: CreateTerminalParams;
    result: Terminal;
  };
  /** DetachTerminal answers once the terminal's output has stopped. */
  "_bridge/terminal/detach": {
    params: TerminalRef;
    result: Empty;
  };
  /** TerminalInput types keys, without waiting for the program to read them. */
  "_bridge/terminal/input": {
    params: TerminalInputParams;
    result: Empty;
  };
  /** ListTerminals returns the terminals, oldest first. */
  "_bridge/terminal/list": {
    params: Empty;
    result: ListTerminalsResult;
  };
  /** ReadTerminal reads or searches the scrollback and the screen. */
  "_bridge/terminal/read": {
    params: ReadTerminalParams;
    result: Excerpt;
  };
  /** ResizeTerminal changes the size for the program and for every viewer, until the client detaches. */
  "_bridge/terminal/resize": {
    params: ResizeTerminalParams;
    result: ResizeTerminalResult;
  };
  /** TerminalStates returns what the agent has been doing, even on a terminal that is gone. */
  "_bridge/terminal/states": {
    params: TerminalRef;
    result: TerminalStatesResult;
  };
  /** TagTerminal sets a terminal's name or tags, or tells the detectors which agent runs. */
  "_bridge/terminal/tag": {
    params: TagTerminalParams;
    result: Empty;
  };
  /** RunTool is session/prompt for one of Bridge's own tools. */
  "_bridge/tool/run": {
    params: RunToolParams;
    result: PromptResult;
  };
  /** Usage returns what is left of the accounts' limits, and the tokens and cost of each day and session. */
  "_bridge/usage": {
    params: UsageParams;
    result: UsageReport;
  };
  /** RemoveWorktree removes a session's worktree and its branch. The session stays, but takes no more prompts. */
  "_bridge/worktree/remove": {
    params: RemoveWorktreeParams;
    result: RemoveWorktreeResult;
  };
  /** Initialize must be a connection's first request. */
  initialize: {
    params: InitializeParams;
    result: InitializeResult;
  };
  /** Cancel ends the running turn, those queued behind it, and background work. It may be sent as a notification. */
  "session/cancel": {
    params: SessionRef;
    result: Empty;
  };
  /** CloseSession only detaches the connection: the session and its turn go on. */
  "session/close": {
    params: SessionRef;
    result: Empty;
  };
  /** DeleteSession stops all that a session runs, and removes it. */
  "session/delete": {
    params: SessionRef;
    result: Empty;
  };
  /** ForkSession creates a session that knows another's conversation, and attaches the connection to it. */
  "session/fork": {
    params: ForkSessionParams;
    result: OpenedSession;
  };
  /** ListSessions returns a page of sessions, the most recently active first. */
  "session/list": {
    params: ListSessionsParams;
    result: ListSessionsResult;
  };
  /** LoadSession replays a session's log, answers, and goes on live. It starts no agent. */
  "session/load": {
    params: LoadSessionParams;
    result: OpenedSession;
  };
  /** NewSession creates a session and attaches the connection to it. */
  "session/new": {
    params: NewSessionParams;
    result: OpenedSession;
  };
  /** Prompt starts or queues a turn, and answers when it has ended. */
  "session/prompt": {
    params: PromptParams;
    result: PromptResult;
  };
  /** ResumeSession is session/load without the replay. */
  "session/resume": {
    params: ResumeSessionParams;
    result: OpenedSession;
  };
  /** SetOption changes one setting, and returns them all. */
  "session/set_config_option": {
    params: SetOptionParams;
    result: OptionsChange;
  };
  /** SetMode chooses the session's agent. */
  "session/set_mode": {
    params: SetModeParams;
    result: Empty;
  };
}

/** What Bridge may ask of a client. */
export interface ClientMethods {
  /** AskPresence asks a client, before each push message, whether it shows the pane. */
  "_bridge/presence": {
    params: PaneRef;
    result: Presence;
  };
  /**
   * Elicit asks about an approval that has a form, in place of session/request_permission, if the client supports that.
   */
  "elicitation/create": {
    params: ElicitParams;
    result: FormResult;
  };
  /** RequestPermission asks every attached client about an approval. The first answer counts. */
  "session/request_permission": {
    params: PermissionRequest;
    result: PermissionResult;
  };
}

/** What Bridge sends without waiting for an answer. */
export interface Notifications {
  /** CancelRequest withdraws a request that the server sent, such as an approval that another client has answered. */
  "$/cancel_request": {
    params: CancelRequestParams;
  };
  /** ExportPart carries the next piece of an export. */
  "_bridge/export/part": {
    params: ExportPartParams;
  };
  /** ImportProgress reports how far a _bridge/import/run has come. */
  "_bridge/import/progress": {
    params: ImportProgressParams;
  };
  /** SessionChanged reports a change to any session. A slow client gets only the latest of each. */
  "_bridge/session/changed": {
    params: ListedSession;
  };
  /** PaneChanged reports a change to any pane. A slow client gets only the latest of each. */
  "_bridge/status/changed": {
    params: Pane;
  };
  /** TerminalOutput carries output to an attached client. */
  "_bridge/terminal/output": {
    params: TerminalOutputParams;
  };
  /** Thumbnail carries a picture in a few kilobytes, to show until its preview has come. */
  "_bridge/thumbnail": {
    params: ThumbnailParams;
  };
  /** Transfer tells a browser, which sees only whole messages, that a silent socket is at work. */
  "_bridge/transfer": {
    params: TransferParams;
  };
  /** SessionUpdate carries one entry of a session's log to an attached client. */
  "session/update": {
    params: LogEntry;
  };
}

/** The methods that a Bridge of this page's version advertises. */
export const ADVERTISED_METHODS = [
  "_bridge/background/list",
  "_bridge/background/stop",
  "_bridge/device/add",
  "_bridge/device/invite",
  "_bridge/device/list",
  "_bridge/device/log",
  "_bridge/device/revoke",
  "_bridge/directories",
  "_bridge/export",
  "_bridge/files/find",
  "_bridge/files/list",
  "_bridge/files/read",
  "_bridge/git/branches",
  "_bridge/git/commit",
  "_bridge/git/content",
  "_bridge/git/describe",
  "_bridge/git/diff",
  "_bridge/git/diffs",
  "_bridge/git/discard",
  "_bridge/git/merge",
  "_bridge/git/pull_request",
  "_bridge/git/push",
  "_bridge/git/restore",
  "_bridge/git/status",
  "_bridge/git/update",
  "_bridge/history",
  "_bridge/history/thumbnails",
  "_bridge/history/whole",
  "_bridge/import/list",
  "_bridge/import/run",
  "_bridge/ping",
  "_bridge/push/status",
  "_bridge/push/subscribe",
  "_bridge/push/test",
  "_bridge/push/unsubscribe",
  "_bridge/queue/drop",
  "_bridge/queue/edit",
  "_bridge/queue/move",
  "_bridge/queue/release",
  "_bridge/search",
  "_bridge/server/describe",
  "_bridge/server/reload",
  "_bridge/server/restart",
  "_bridge/session/answer",
  "_bridge/session/archive",
  "_bridge/session/continue_at_reset",
  "_bridge/session/info",
  "_bridge/session/label",
  "_bridge/session/rewind",
  "_bridge/session/rewind_preview",
  "_bridge/session/rewind_undo",
  "_bridge/session/steer",
  "_bridge/session/stop",
  "_bridge/session/turns",
  "_bridge/session/warm",
  "_bridge/session/watch",
  "_bridge/setup",
  "_bridge/setup/mode",
  "_bridge/status",
  "_bridge/status/read",
  "_bridge/status/wait",
  "_bridge/status/watch",
  "_bridge/summary",
  "_bridge/terminal/answer",
  "_bridge/terminal/attach",
  "_bridge/terminal/cast",
  "_bridge/terminal/close",
  "_bridge/terminal/create",
  "_bridge/terminal/detach",
  "_bridge/terminal/input",
  "_bridge/terminal/list",
  "_bridge/terminal/read",
  "_bridge/terminal/resize",
  "_bridge/terminal/states",
  "_bridge/terminal/tag",
  "_bridge/tool/run",
  "_bridge/usage",
  "_bridge/worktree/remove",
];

/** An Action is something that a person did which no turn or approval records. */
export type Action = "steer" | "cancel";

/**
 * An Actor is the device behind something in the log. A device chooses its own name, so only the id tells two apart.
 */
export interface Actor {
  /** "main" for the main token */
  id: string;
  name: string;
}

/** AddDeviceParams names a new device. */
export interface AddDeviceParams {
  name: string;
}

/** AddDeviceResult holds a token and the address of the WebSocket. */
export interface AddDeviceResult {
  deviceId: string;
  token: string;
  url: string;
  /** only this computer can use it */
  local: boolean;
}

/** Additions is what _meta.bridge may hold. */
export interface Additions {
  /** Turn, on an InfoChange, records a step in a turn's life. */
  turn?: Turn;
  /**
   * EarlierTurn, on an InfoChange, is the id of a turn that begins here but was inherited or imported. It has no other
   * steps.
   */
  earlierTurn?: string;
  /** Queue, on an InfoChange, holds the ids of all waiting turns, in order, after one was moved. */
  queue?: string[];
  /** Stopped, on the failed end of a tool call, says that it was cut short, and did not fail by itself. */
  stopped?: boolean;
  /** Approval, on a ToolCallUpdate, records a request for permission or its end. */
  approval?: Approval;
  /** Denial, on the end of a tool call, says what the session's settings refused it. */
  denial?: Denial;
  /** Rewind, on an InfoChange, records that turns were taken back, or brought back. */
  rewind?: Rewind;
  /** Fork, on an InfoChange, records the session that this one was forked from. */
  fork?: Fork;
  /**
   * Changes, on an InfoChange, records the files that a turn changed. The next entry is a notice that says the same.
   */
  changes?: Changes;
  /** LimitStop, on an InfoChange, records a change in the offer to go on after a usage limit. */
  limitStop?: LimitStop;
  /** Action, on an InfoChange, records what the device in By did. */
  action?: Action;
  /** By is the device behind an Action, or behind an OptionsChange that set an option. */
  by?: Actor;
  /** Notice marks a message as Bridge's own. */
  notice?: boolean;
  /** Abridged marks a tool call whose large fields were cut to head and tail. */
  abridged?: boolean;
  /** Parent is the tool call on whose behalf this one runs, such as a sub-agent's. */
  parent?: string;
  /** Tags, on an InfoChange, holds all the session's tags after a client set them or its title. */
  tags?: string[];
  /** InForce, on a ConfigOption, is the earlier value that the running turn keeps until it ends. */
  inForce?: string;
  /** Settings, on an OptionsChange, records the options that were given a new value. */
  settings?: SettingChange[];
  /** Tokens, on a Usage, counts what the agent's thread has used in all. */
  tokens?: number;
}

/** An AgentLimit is an agent's latest report on a limit of its account. */
export interface AgentLimit {
  agent: string;
  /** such as "5-hour" or "Weekly" */
  name: string;
  usedPercent: number;
  /** Unix milliseconds */
  resetsAt?: number;
  /** Unix milliseconds */
  reportedAt: number;
}

/** An AgentSetup says whether an agent can run, and in which modes. */
export interface AgentSetup {
  name: string;
  modes: Mode[];
  /** to start in when a person has named none */
  preferredMode: string;
  available: boolean;
  /** what is installed, or why nothing is and how to fix that */
  detail: string;
}

/** AnswerParams answers all the open fields of a form. */
export interface AnswerParams {
  sessionId: string;
  approvalId: string;
  /** Content has the values by field id. Any value may be given as text, and a choice by its name. */
  content?: Record<string, unknown>;
}

/** AnswerResult says whether an answer counted. */
export interface AnswerResult {
  /** false if the approval was no longer open */
  taken: boolean;
}

/** AnswerTerminalParams names a question, and the choice to pick. */
export interface AnswerTerminalParams {
  terminalId: string;
  questionId: string;
  /** its place among the choices, from 0 */
  choice: number | null;
}

/** An Approval is the timeline's record of a request for permission. */
export interface Approval {
  id: string;
  state: ApprovalState;
  choice?: PermissionOption;
  /** if it asks for more than a choice */
  form?: Form;
  /** who answered or dismissed it */
  by?: Actor;
}

/** An ApprovalState is a stage in the life of a request for permission. */
export type ApprovalState = "open" | "answered" | "dismissed" | "withdrawn";

/** ArchiveSessionParams names a session to archive. */
export interface ArchiveSessionParams {
  sessionId: string;
  /** bring it back instead */
  undo?: boolean;
}

/** AttachTerminalParams names a terminal to view. */
export interface AttachTerminalParams {
  terminalId: string;
  /** begin with the first output, not a fresh screen */
  fromStart?: boolean;
  /**
   * Cols and Rows are the size of the client's window. The terminal takes it only when the owner of its size leaves.
   */
  cols?: number;
  rows?: number;
}

/** An AttachmentForm says how a client gets images and files. */
export type AttachmentForm = "reference";

/** Attention says what a session needs of a person. The server decides it, so that all devices agree. */
export type Attention = "waiting" | "failed" | "finished" | "working" | "quiet";

/** BlockMeta is the _meta of a ContentBlock. */
export interface BlockMeta {
  bridge: {
    reference?: Reference;
  };
}

/** CancelOwnRequestParams names a request by the id that the client gave it. */
export interface CancelOwnRequestParams {
  /** a string or a number */
  requestId: unknown;
}

/** CancelRequestParams names the request that is withdrawn. */
export interface CancelRequestParams {
  requestId: number;
}

/** CastTerminalResult holds a recording. */
export interface CastTerminalResult {
  /** an asciicast v2 file */
  cast: string;
}

/** A ChangeName tells a change from the others of its scope. */
export interface ChangeName {
  path: string;
  staged?: boolean;
}

/**
 * A ChangedFile is a change from HEAD to the index if it is staged, or else from the index to the working tree. One
 * path can have both. In the scopes branch and turn, a path comes once and is never staged.
 */
export interface ChangedFile {
  /**
   * Path starts at the session's directory. It is quoted, with backslash escapes, if it is not UTF-8, has invisible
   * characters or starts with a quote.
   */
  path: string;
  /** the path before a rename */
  from?: string;
  status: FileStatus;
  staged: boolean;
  /** only if the modes differ */
  oldMode?: string;
  newMode?: string;
  /** lines */
  added: number;
  /** lines */
  removed: number;
  omitted?: Omission;
  /** Version differs whenever either side does. It is opaque. */
  version?: string;
}

/** Changes is what a turn did to the files of its directory, by tool or by shell. */
export interface Changes {
  turnId: string;
  cwd: string;
  files: FileChange[];
  /** how many files are not listed */
  more?: number;
  /** lines, in all the files */
  added: number;
  removed: number;
  /** SharedWith holds the sessions that worked there at the same time. Some of the changes may be theirs. */
  sharedWith?: Neighbor[];
}

/** A Choice is one value of a ConfigOption. */
export interface Choice {
  value: string;
  name: string;
  description?: string;
}

/** A Chunk is a piece of a message. A new MessageID starts a new message. */
export interface Chunk {
  content: ContentBlock;
  messageId?: string;
  _meta?: Meta;
}

/** ClientCapabilities is the part of a client's capabilities that Bridge reads. */
export interface ClientCapabilities {
  elicitation?: ElicitationModes;
  _meta?: {
    bridge: ClientFeatures;
  };
}

/** ClientFeatures lists the additions that a client supports. */
export interface ClientFeatures {
  /** it answers _bridge/presence */
  presence?: boolean;
  /** it wants _bridge/transfer */
  transfers?: boolean;
  /** by default, it gets their bytes */
  attachments?: AttachmentForm;
}

/** ClientInfo is what a client calls itself. */
export interface ClientInfo {
  name: string;
  /** a string; Bridge does not read it, so it refuses no other type */
  version?: unknown;
}

/** A Command is a slash command; its name has no slash. */
export interface Command {
  name: string;
  description: string;
  input?: CommandInput;
}

/** CommandInput describes what may follow a command's name. */
export interface CommandInput {
  hint: string;
}

/** Commands lists every slash command that the session takes. */
export interface Commands {
  availableCommands: Command[];
}

/** A ConfigOption is a setting that a client shows as a picker. */
export interface ConfigOption {
  id: string;
  name: string;
  category?: string;
  /** always "select" */
  type: string;
  currentValue: string;
  options: Choice[];
  _meta?: Meta;
}

/** A ContentBlock is one part of a prompt or message. Type says which of the other fields apply. */
export interface ContentBlock {
  type: string;
  text?: string;
  /** base64 */
  data?: string;
  mimeType?: string;
  uri?: string;
  name?: string;
  resource?: Resource;
  _meta?: BlockMeta;
}

/** ContinueParams takes the offer to go on at a limit's reset, or calls that off. */
export interface ContinueParams {
  sessionId: string;
  cancel?: boolean;
}

/** Cost is what a session has cost so far. */
export interface Cost {
  amount: number;
  currency: string;
}

/** CreateTerminalParams says what to run in a new terminal. */
export interface CreateTerminalParams {
  /** the user's shell by default */
  command?: string[];
  cwd?: string;
  /** as NAME=value, in place of Bridge's own */
  env?: string[];
  cols?: number;
  rows?: number;
  /** CursorRow, from 1, lets the program go on where a real terminal's cursor is. */
  cursorRow?: number;
  tags?: string[];
  name?: string;
}

/** A Denial says what the session's settings refused a tool call, and what would allow it. */
export interface Denial {
  action: DeniedAction;
  /** Path is the file or directory, unless the action is "network". */
  path?: string;
  /**
   * Setting is the smallest change that would allow it. There is none for a protected path, or for a path outside that
   * only the call's output names.
   */
  setting?: Setting;
  /** ReadPath, added to the config key read_paths, would allow it with no wider access. */
  readPath?: string;
  /** Protected marks Bridge's own data, which every sandbox hides. */
  protected?: boolean;
  /** Discarded marks a write that seemed to succeed, but stayed inside the sandbox and is gone. */
  discarded?: boolean;
}

/** A DeniedAction is what a tool call was not allowed to do. */
export type DeniedAction = "read" | "write" | "network";

/** A DetectedAgent is what the detectors have read from a terminal's screen. */
export interface DetectedAgent {
  type: string;
  state: string;
  description?: string;
  confidence: number;
  rule: string;
  model?: string;
  version?: string;
  contextPercent?: number;
  /** Question is set while one can be answered with _bridge/terminal/answer. */
  question?: TerminalQuestion;
}

/** A Device is a paired device as a list shows it. */
export interface Device {
  id: string;
  name: string;
  /** in Unix milliseconds */
  createdAt: number;
  /** when it last connected */
  seenAt?: number;
  /** absent if it was paired before issuers were recorded */
  issuer?: Issuer;
}

/** A DeviceEvent is one pairing or revocation. */
export interface DeviceEvent {
  seq: number;
  /** in Unix milliseconds */
  at: number;
  kind: DeviceEventKind;
  device: Actor;
  /** absent if it was paired before issuers were recorded */
  by?: Actor;
}

/** A DeviceEventKind is what happened to a device. */
export type DeviceEventKind = "paired" | "revoked";

/** DeviceLogParams selects a page of the log of devices. */
export interface DeviceLogParams {
  /** the last of the page before */
  afterSeq?: number;
}

/** DeviceLogResult is a page of the log of devices. */
export interface DeviceLogResult {
  events: DeviceEvent[];
  /** whether there are later ones */
  hasMore: boolean;
}

/** A DeviceToken is a new device's id and token. The token is never shown again. */
export interface DeviceToken {
  deviceId: string;
  token: string;
}

/** EditQueueParams has the new text of a waiting prompt. */
export interface EditQueueParams {
  sessionId: string;
  turnId: string;
  /** may be empty if the prompt has attachments, which stay */
  text: string;
}

/** ElicitParams asks for the values of a form, or for a visit to a page. */
export interface ElicitParams {
  sessionId: string;
  toolCallId: string;
  /** "form" or "url" */
  mode: string;
  message: string;
  requestedSchema?: unknown;
  url?: string;
  elicitationId?: string;
  /** has the approval */
  _meta: Meta;
}

/** ElicitationModes lists the modes of elicitation/create that a client supports. */
export interface ElicitationModes {
  /** an object, if it does */
  form?: unknown;
  /** likewise */
  url?: unknown;
}

/** Empty stands for no parameters, or for a result with no fields. */
export type Empty = Record<string, never>;

/** An Excerpt holds the lines that were asked for. */
export interface Excerpt {
  lines: Line[];
  total: number;
}

/** An ExportFormat is a kind of document. */
export type ExportFormat = "json" | "md";

/** ExportParams asks for a session as a document. */
export interface ExportParams {
  sessionId: string;
  format: ExportFormat;
  /** is repeated in each part */
  exportId?: string;
}

/** ExportPartParams is one piece of a document. The pieces are joined in order. */
export interface ExportPartParams {
  sessionId: string;
  exportId: string;
  text: string;
}

/** A FieldType is the JSON type of a FormField's value. */
export type FieldType = "string" | "number" | "integer" | "boolean" | "array";

/** A FileChange is one file in Changes. */
export interface FileChange {
  /** relative to the directory */
  path: string;
  /** its former path */
  from?: string;
  /** added, modified, deleted or renamed */
  status: string;
  added: number;
  removed: number;
}

/** FileContent is a file, or some of its lines. */
export interface FileContent {
  /** from the session's directory */
  path: string;
  kind: FileKind;
  /** bytes, of the whole file */
  size: number;
  /** large, if it is past a limit and has no text or data here */
  omitted?: Omission;
  /** whole lines, with LF for CRLF */
  text?: string;
  /** the number of the first */
  line?: number;
  /** where to go on, if lines follow */
  nextLine?: number;
  /** in the whole file */
  totalLines?: number;
  /** the one line here was too long, and this is its start */
  cut?: boolean;
  /** of a picture. An SVG is text, and has this too */
  mimeType?: string;
  /** the picture */
  data?: string;
  /** pixels, if Bridge can tell */
  width?: number;
  height?: number;
}

/** A FileEntry is a file or a directory. */
export interface FileEntry {
  /** from the session's directory, and quoted like a ChangedFile's */
  path: string;
  name: string;
  kind: FileKind;
  /** bytes */
  size?: number;
  /** where it points, if it is a symbolic link */
  link?: string;
  /** URI is what a resource_link in a prompt calls it. Only _bridge/files/find sets it. */
  uri?: string;
}

/** A FileKind says what a path leads to. */
export type FileKind = "text" | "image" | "binary" | "file" | "directory" | "other";

/** A FileStatus says what happened to a file. */
export type FileStatus = "added" | "modified" | "deleted" | "renamed" | "untracked" | "conflicted";

/** A Filter says which sessions a list has. The zero value selects all but the archived ones. */
export type Filter = "all" | "archived" | "attention";

/** FindFilesParams says what to look for. */
export interface FindFilesParams {
  sessionId?: string;
  terminalId?: string;
  /** letters of the path, in order and in any case */
  query?: string;
  /** 20 by default, and at most 200 */
  limit?: number;
}

/** FindFilesResult holds the matches, the best first. */
export interface FindFilesResult {
  entries: FileEntry[];
  /** how many more matched */
  more?: number;
  /** there are too many files, and not all were looked at */
  partial?: boolean;
}

/** A Fork records where a session came from. A copy of that conversation follows it in the log. */
export interface Fork {
  sessionId: string;
  /** the first turn that was left out, if any */
  turnId?: string;
}

/** ForkOptions is what Bridge adds to session/fork. */
export interface ForkOptions {
  /** the first turn to leave out; by default none that has ended */
  turnId?: string;
  /** by default the session's */
  mode?: string;
  /** Worktree gives the fork a worktree of its own, with the files as they were before that turn. */
  worktree?: WorktreeOptions;
  /** CreationID makes sending again safe: the same id returns the first fork and makes no other. */
  creationId?: string;
}

/**
 * ForkSessionParams names the session to fork. The fork gets its directory, and its MCP servers unless some are given.
 */
export interface ForkSessionParams {
  sessionId: string;
  /** in a workspace; "" or "/" for the first */
  cwd: string;
  mcpServers: MCPServer[];
  _meta?: {
    bridge: ForkOptions;
  };
}

/**
 * A Form is what an Approval asks for, where a yes or a no will not do. Once the approval has ended, it has only its
 * kind and its answers.
 */
export interface Form {
  kind: FormKind;
  message?: string;
  /** a page to visit, in place of fields */
  url?: string;
  /** those that have no answer yet */
  fields?: FormField[];
  /** those given so far */
  answers?: FormAnswer[];
}

/** A FormAction says what a person did with a form. */
export type FormAction = "accept" | "decline" | "cancel";

/** A FormAnswer is a question and its answer, as people read them. */
export interface FormAnswer {
  question: string;
  text: string;
}

/** A FormField is one question. */
export interface FormField {
  id: string;
  type: FieldType;
  title: string;
  description?: string;
  choices?: Choice[];
  /** it also takes text that is none of its choices */
  ownWords?: boolean;
  /** its value is never stored or shown */
  secret?: boolean;
  required?: boolean;
  default?: unknown;
  /** of a number, of a text's length, or of the count of choices */
  min?: number;
  max?: number;
  /** email, uri, date or date-time */
  format?: string;
  pattern?: string;
}

/** A FormKind says what a Form is for. */
export type FormKind = "questions" | "plan" | "form";

/** A FormResult is the result of elicitation/create. */
export interface FormResult {
  action: FormAction;
  /** Content has a string, a number, a boolean or a list of strings for each field that was answered. */
  content?: Record<string, unknown>;
}

/** GitBranchesParams names a directory in a repository. */
export interface GitBranchesParams {
  /** in a workspace; "" or "/" for the first */
  cwd: string;
}

/** GitBranchesResult holds the bases to choose from. */
export interface GitBranchesResult {
  /** empty if HEAD is detached */
  current?: string;
  /** the local ones and then the remotes', each the most recent first */
  branches: string[];
  /** how many did not fit */
  more?: number;
  /** Unavailable says why no worktree can be made here, such as that there is no repository. */
  unavailable?: string;
}

/** GitCommitParams says what to commit. */
export interface GitCommitParams {
  sessionId: string;
  message: string;
  /** Paths are files as _bridge/git/status lists them, or directories. Left out, it means all. */
  paths?: string[];
}

/** A GitConflict is why an update or a merge changed nothing. */
export interface GitConflict {
  /** from the repository's root */
  files: string[];
  /** asks the session's agent to resolve it */
  prompt: string;
}

/** GitContentParams asks for one side of a change. */
export interface GitContentParams {
  sessionId?: string;
  terminalId?: string;
  /** uncommitted by default */
  scope?: GitScope;
  /** for the scope turn: its id, its number, or "last" */
  turnId?: string;
  /** for the scope branch: a branch, tag or commit, in place of the one that Bridge finds */
  base?: string;
  path: string;
  staged?: boolean;
  /** the first, counted from 1 */
  line?: number;
  /** how many; as many as fit by default */
  lines?: number;
  /** after by default */
  side?: Side;
}

/** GitDescription says where a session's branch stands. */
export interface GitDescription {
  /** empty if HEAD is detached */
  branch?: string;
  /** empty unless the session has a worktree */
  base?: string;
  /** commits that the base lacks; 0 once they are merged or squashed */
  ahead: number;
  /** commits of the base that the branch lacks */
  behind: number;
  /** files at or below the session's directory */
  uncommitted: number;
  /** the name of the one that a push goes to */
  remote?: string;
  /** commits of the branch that the remote lacked when last contacted */
  unpushed: number;
  /** the same for the base */
  baseUnpushed: number;
  /** gh is installed, so a pull request can be opened */
  gh: boolean;
  /** Message is a suggestion for a squash or a pull request, made from the commits that are ahead. */
  message?: string;
  /** Blocked says why nothing can be merged or pushed now, such as a rebase in progress, and what to do. */
  blocked?: string;
}

/** GitDiffParams asks for the lines of a change. */
export interface GitDiffParams {
  sessionId?: string;
  terminalId?: string;
  /** uncommitted by default */
  scope?: GitScope;
  /** for the scope turn: its id, its number, or "last" */
  turnId?: string;
  /** for the scope branch: a branch, tag or commit, in place of the one that Bridge finds */
  base?: string;
  path: string;
  staged?: boolean;
  /** the next of an answer that was cut */
  offset?: number;
}

/** GitDiffResult is how a file's lines changed. CRLF counts as LF. */
export interface GitDiffResult {
  /**
   * Path starts at the session's directory. It is quoted, with backslash escapes, if it is not UTF-8, has invisible
   * characters or starts with a quote.
   */
  path: string;
  /** the path before a rename */
  from?: string;
  status: FileStatus;
  staged: boolean;
  /** only if the modes differ */
  oldMode?: string;
  newMode?: string;
  /** lines */
  added: number;
  /** lines */
  removed: number;
  omitted?: Omission;
  /** Version differs whenever either side does. It is opaque. */
  version?: string;
  /** unified hunks, without a header */
  patch: string;
  /** the patch was too long, and this is a part of it */
  cut?: boolean;
  /** the offset of the rest, which is to be appended */
  next?: number;
  /** bytes */
  oldSize?: number;
  newSize?: number;
  /** NewLines is how many lines the file has after the change, if its lines were compared. */
  newLines?: number;
  /** a side is a picture, which _bridge/git/content returns */
  image?: boolean;
}

/** GitDiffsParams asks for the lines of several changes. */
export interface GitDiffsParams {
  sessionId?: string;
  terminalId?: string;
  /** uncommitted by default */
  scope?: GitScope;
  /** for the scope turn: its id, its number, or "last" */
  turnId?: string;
  /** for the scope branch: a branch, tag or commit, in place of the one that Bridge finds */
  base?: string;
  files: ChangeName[];
}

/** GitDiffsResult has the diffs of the first files that were asked for, and at least one. */
export interface GitDiffsResult {
  diffs: GitDiffResult[];
}

/** GitDiscardParams names files as _bridge/git/status lists them, or directories. */
export interface GitDiscardParams {
  sessionId: string;
  paths: string[];
}

/** GitMergeParams says how to merge. */
export interface GitMergeParams {
  sessionId: string;
  /** make one commit of the branch's */
  squash?: boolean;
  /** without one, a merge is a fast-forward if it can be */
  message?: string;
}

/** GitPullRequestParams describes a pull request. */
export interface GitPullRequestParams {
  sessionId: string;
  title: string;
  body?: string;
  draft?: boolean;
}

/** GitPushParams says what to push. */
export interface GitPushParams {
  sessionId: string;
  /** the branch by default */
  target?: PushTarget;
}

/** GitRefusal is the data.bridge of an error that has a next step for a client to offer. */
export interface GitRefusal {
  conflict?: GitConflict;
  /** a push was rejected, and an update with fetch is the remedy */
  behind?: boolean;
}

/** GitRestoreParams names a discard. */
export interface GitRestoreParams {
  sessionId: string;
  undoId: string;
}

/** A GitScope says which two states of the files are compared. */
export type GitScope = "uncommitted" | "branch" | "turn";

/** GitStatusParams says which changes are wanted. */
export interface GitStatusParams {
  sessionId?: string;
  terminalId?: string;
  /** uncommitted by default */
  scope?: GitScope;
  /** for the scope turn: its id, its number, or "last" */
  turnId?: string;
  /** for the scope branch: a branch, tag or commit, in place of the one that Bridge finds */
  base?: string;
}

/** GitStatusResult is what has changed at or below a directory. */
export interface GitStatusResult {
  /** empty if HEAD is detached */
  branch?: string;
  /** empty before the first */
  commit?: string;
  /**
   * Base is what the scope branch compares with. It is empty if the branch has no base, and then the changes are those
   * since the session or terminal began.
   */
  base?: string;
  /** where those changes start */
  baseCommit?: string;
  /** the turn has no last checkpoint, so its changes end at the files as they are */
  running?: boolean;
  files: ChangedFile[];
  /** how many files did not fit */
  more?: number;
}

/** GitStepResult says what a step did. */
export interface GitStepResult {
  /** for a person to read */
  summary: string;
  /** the new tip, after a commit, an update or a merge */
  commit?: string;
  /** for _bridge/git/restore, after a discard or a restore that replaced changes */
  undoId?: string;
  /** of the pull request */
  url?: string;
  /** the repository's programs that were not run, since it is not trusted */
  skipped?: string[];
}

/** GitUpdateParams says what to bring in. */
export interface GitUpdateParams {
  sessionId: string;
  /**
   * Fetch also brings in what the remote has on the base and on the branch, as a rejected push calls for. It is implied
   * in a session that has no base.
   */
  fetch?: boolean;
}

/** HistoryParams selects a page of a session's log. */
export interface HistoryParams {
  sessionId: string;
  /** the end of the log by default */
  beforeSeq?: number;
  /** 200 by default */
  limit?: number;
}

/** HistoryResult is a page of a session's log. */
export interface HistoryResult {
  /** oldest first */
  updates: LogEntry[];
  /** whether there are earlier ones */
  hasMore: boolean;
}

/** A Hit is a passage that a search found. */
export interface Hit {
  sessionId: string;
  title?: string;
  /** of the update in which the passage begins; 0 for a label or a folder */
  seq: number;
  at: number;
  /** "user", "agent", "thought", "tool", "label" or "folder" */
  kind: string;
  snippet: string;
  /** the first match, as it stands in Snippet */
  match: string;
  /** by a rewind */
  takenBack?: boolean;
  /** on a session's last hit: it has others, which did not fit */
  more?: boolean;
}

/** ImportProgressParams counts bytes, over all the threads of one import. */
export interface ImportProgressParams {
  /** the one being read */
  threadId: string;
  read: number;
  total: number;
}

/** An ImportState says what importing a Transcript would do. */
export type ImportState = "new" | "changed" | "current" | "deleted";

/** An ImportedThread is a thread, in the state that it was found in, with what its import did. */
export interface ImportedThread {
  threadId: string;
  agent: string;
  cwd: string;
  title: string;
  updatedAt: string;
  /** in bytes */
  size: number;
  state: ImportState;
  /** once it has been imported */
  sessionId?: string;
  messages: number;
  toolCalls: number;
  /** lines that could not be read */
  skipped: number;
  error?: string;
}

/** An InfoChange carries a new title, or one of Bridge's records in Meta. */
export interface InfoChange {
  title?: string;
  _meta?: Meta;
}

/** InitializeParams requires nothing, so that a client of a later version of the protocol is told which one to use. */
export interface InitializeParams {
  protocolVersion: number;
  clientInfo?: ClientInfo;
  clientCapabilities?: ClientCapabilities;
}

/** InitializeResult says what the server is and what it can do. */
export interface InitializeResult {
  protocolVersion: number;
  agentInfo: ServerInfo;
  /** none: the token is checked before the socket opens */
  authMethods: Empty[];
  agentCapabilities: ServerCapabilities;
}

/** An Invitation lets one device pair. Its URL is the page's, with the code in the fragment. */
export interface Invitation {
  url: string;
  /** only this computer can use it */
  local: boolean;
  code: string;
}

/** An Issuer is whoever asked for a device's token, or for the code that it paired by. */
export interface Issuer {
  /** a device's, or "main" for the main token */
  id: string;
  name: string;
  revoked?: boolean;
}

/** A KeptFile is one that a rewind leaves as it is, although it differs. */
export interface KeptFile {
  path: string;
  reason: string;
}

/** LabelSessionParams holds the labels to change. */
export interface LabelSessionParams {
  sessionId: string;
  title?: string;
  /** replaces them all */
  tags?: string[];
  /** whether a person has seen how the last turn ended */
  seen?: boolean;
}

/**
 * A LimitStop says that a turn was stopped by a Limit, and what will happen at the reset. The zero value says that this
 * no longer applies.
 */
export interface LimitStop {
  /** Unix milliseconds */
  resetsAt?: number;
  /** the session will then go on by itself */
  continues?: boolean;
}

/** A Line is one line of a pane. */
export interface Line {
  line: number;
  text: string;
}

/** ListDevicesResult holds the devices, oldest first. */
export interface ListDevicesResult {
  devices: Device[];
}

/** ListDirectoriesParams names a directory. */
export interface ListDirectoriesParams {
  /** the first workspace by default */
  path?: string;
}

/** ListDirectoriesResult holds the names of a directory's directories. */
export interface ListDirectoriesResult {
  directories: string[];
  /** only if it lies in a workspace */
  parent?: string;
  path: string;
}

/** ListFilesParams names a directory. */
export interface ListFilesParams {
  sessionId?: string;
  terminalId?: string;
  /** as for _bridge/files/read; the top by default */
  path?: string;
}

/** ListFilesResult is what a directory holds: directories first, then by name. */
export interface ListFilesResult {
  /** empty for the top */
  path: string;
  entries: FileEntry[];
  /** how many did not fit */
  more?: number;
}

/** ListImportsResult holds the threads, the most recent first. */
export interface ListImportsResult {
  threads: Thread[];
}

/** ListOptions is what Bridge adds to session/list. */
export interface ListOptions {
  /** by default, all but the archived sessions */
  filter?: Filter;
}

/** ListPanesResult holds panes: first those that wait for a person, then the busy ones. */
export interface ListPanesResult {
  agents: Pane[];
}

/** ListSessionsParams selects a page of sessions. */
export interface ListSessionsParams {
  /** only the sessions in this directory */
  cwd?: string;
  /** the nextCursor of the page before */
  cursor?: string;
  _meta?: {
    bridge: ListOptions;
  };
}

/** ListSessionsResult is one page of sessions. */
export interface ListSessionsResult {
  sessions: ListedSession[];
  nextCursor?: string;
}

/** ListTerminalsResult holds the terminals, oldest first. */
export interface ListTerminalsResult {
  terminals: Terminal[];
}

/** ListTurnsResult holds a session's turns, without Bridge's own commands. */
export interface ListTurnsResult {
  turns: ListedTurn[];
}

/** A ListedSession is a session as a list shows it. */
export interface ListedSession {
  sessionId: string;
  cwd: string;
  title?: string;
  updatedAt: string;
  _meta: {
    bridge: SessionDetails;
  };
}

/** A ListedTurn is a turn as a list shows it. */
export interface ListedTurn {
  turnId: string;
  /** from 1; a rewind does not change it */
  number: number;
  /** the start of its prompt */
  title: string;
  startedAt: string;
  takenBack?: boolean;
}

/** LoadSessionParams names a session to replay. */
export interface LoadSessionParams {
  sessionId: string;
  /** in a workspace; "" or "/" for the first */
  cwd: string;
  mcpServers: MCPServer[];
  _meta?: {
    bridge: ReplayRange;
  };
}

/** A Location is a place in a file that a tool call touches. */
export interface Location {
  path: string;
  line?: number;
}

/** A LogEntry is an update and its place in the log. */
export interface LogEntry {
  sessionId: string;
  update: Update;
  _meta: {
    bridge: LogPosition;
  };
}

/** A LogPosition says where and when an update was stored. */
export interface LogPosition {
  /** rises from 1 */
  seq: number;
  /** set on merged chunks, which cover firstSeq to seq */
  firstSeq?: number;
  /** in Unix milliseconds */
  at: number;
}

/** MCPCapabilities says which MCP servers a session may have beside commands. */
export interface MCPCapabilities {
  http: boolean;
}

/** An MCPServer is a tool server that a client asks the agent to use: a command, or with Type "http" or "sse" a URL. */
export interface MCPServer {
  type?: string;
  name: string;
  command?: string;
  args?: string[];
  env?: NameValue[];
  url?: string;
  headers?: NameValue[];
}

/**
 * Meta is the _meta of an update or a prompt's result. Bridge's additions are its only member, and a stock client can
 * ignore them all.
 */
export interface Meta {
  bridge: Additions;
}

/** A Mode is one way in which a session can work. In Bridge, it selects the agent. */
export interface Mode {
  id: string;
  name: string;
  description?: string;
}

/** A ModeChange names the session's new mode. */
export interface ModeChange {
  currentModeId: string;
}

/** A ModeChoice names a mode. */
export interface ModeChoice {
  mode?: string;
}

/** Modes is the modes member of a session's result. */
export interface Modes {
  currentModeId: string;
  availableModes: Mode[];
}

/** MoveQueueParams says where a waiting turn goes. */
export interface MoveQueueParams {
  sessionId: string;
  turnId: string;
  /** another waiting turn; the end by default */
  before?: string;
}

/** A NameValue is an environment variable or an HTTP header. */
export interface NameValue {
  name: string;
  value: string;
}

/** A Neighbor is another session in the same directory. */
export interface Neighbor {
  sessionId: string;
  title: string;
}

/** NewSessionOptions is what Bridge adds to session/new. */
export interface NewSessionOptions {
  /** CreationID makes sending again safe: the same id returns the first session and makes no other. */
  creationId?: string;
  /** Mode is the mode to start in, in place of the server's default. */
  mode?: string;
  /** Worktree makes the session work in a new worktree and branch of the repository that holds cwd. */
  worktree?: WorktreeOptions;
}

/** NewSessionParams describes a session to create. */
export interface NewSessionParams {
  /** in a workspace; "" or "/" for the first */
  cwd: string;
  mcpServers: MCPServer[];
  _meta?: {
    bridge: NewSessionOptions;
  };
}

/** An Omission is why a file's lines were not compared. */
export type Omission = "binary" | "large" | "deferred" | "repository" | "unreadable";

/** An OpenedSession is the result of session/new, session/load and session/resume. */
export interface OpenedSession {
  /** only from session/new */
  sessionId?: string;
  modes: Modes;
  configOptions: ConfigOption[];
  _meta: {
    bridge: Snapshot;
  };
}

/** An OptionsChange holds all of a session's options after one changed. */
export interface OptionsChange {
  configOptions: ConfigOption[];
  _meta?: Meta;
}

/** A PairRequest is the body of POST /pair, which answers with a DeviceToken. */
export interface PairRequest {
  code: string;
  /** of the device */
  name: string;
}

/** A Pane is a terminal or a session, as a list shows it. */
export interface Pane {
  pane_id: string;
  kind: PaneKind;
  title: string;
  agent_type: string | null;
  state: string;
  description: string;
  since: number;
  tags: string[];
  cwd: string;
  exit_code?: number;
  question?: TerminalQuestion;
  attention?: Attention;
  outcome?: StopReason;
  unseen?: boolean;
  held?: number;
}

/** A PaneKind says what a pane is. */
export type PaneKind = "session" | "terminal";

/** A PaneRef names the terminal or session that a request is about. */
export interface PaneRef {
  pane_id: string;
}

/** A PermissionOption is one answer that a person may give. */
export interface PermissionOption {
  optionId: string;
  name: string;
  kind: string;
}

/** A PermissionRequest is the parameters of session/request_permission. */
export interface PermissionRequest {
  sessionId: string;
  toolCall: ToolCallUpdate;
  options: PermissionOption[];
}

/** A PermissionResult is the result of session/request_permission. */
export interface PermissionResult {
  outcome: {
    outcome: string;
    optionId?: string;
  };
}

/** A Plan is the agent's whole list of steps, and replaces the one before. */
export interface Plan {
  entries: PlanEntry[];
}

/** A PlanEntry is one step of a Plan. */
export interface PlanEntry {
  content: string;
  /** "high", "medium" or "low" */
  priority: string;
  /** "pending", "in_progress" or "completed" */
  status: string;
}

/** Presence is a client's answer about one session or terminal. */
export interface Presence {
  /** it is on the screen now */
  looking: boolean;
  /** the time since a person last used it there, if one ever did */
  idleMs?: number;
}

/** PreviewRewindParams names a turn or, for an undo, a rewind as UndoRewindParams does. */
export interface PreviewRewindParams {
  sessionId: string;
  turnId?: string;
  rewindId?: string;
}

/** PromptCapabilities says what a prompt may hold beside text and links. */
export interface PromptCapabilities {
  image: boolean;
  embeddedContext: boolean;
}

/** PromptOptions is what Bridge adds to a prompt. */
export interface PromptOptions {
  /** PromptID makes sending again safe: the same id joins the first turn and starts no other. */
  promptId?: string;
  /** Echo gives the sender its own words too, in their place in the log. */
  echo?: boolean;
}

/** PromptParams is a message from the user. */
export interface PromptParams {
  sessionId: string;
  prompt: ContentBlock[];
  _meta?: {
    bridge: PromptOptions;
  };
}

/** PromptResult says how a turn ended. */
export interface PromptResult {
  stopReason: StopReason;
  /** has the ended turn */
  _meta: Meta;
}

/** PushKeys encrypt the messages for one subscription. Both are in base64url. */
export interface PushKeys {
  p256dh: string;
  auth: string;
}

/** A PushMessage is what a Web Push message holds. A test message has no kind or pane. */
export interface PushMessage {
  kind?: PaneKind;
  pane_id?: string;
  reason: PushReason;
  title: string;
  body: string;
}

/** A PushReason is why a person is notified. */
export type PushReason = "waiting" | "finished" | "failed";

/** PushStatusResult says how a device gets notifications. */
export interface PushStatusResult {
  /** the public VAPID key, in base64url */
  key: string;
  /** of its subscription */
  endpoint?: string;
  /** whether the server has one */
  webhook: boolean;
}

/** A PushTarget is one of a session's two branches. */
export type PushTarget = "branch" | "base";

/** QueueParams selects waiting turns. */
export interface QueueParams {
  sessionId: string;
  /** all held turns by default */
  turnIds?: string[];
}

/** QueueResult counts the turns that were released or dropped. */
export interface QueueResult {
  count: number;
}

/** ReadFileParams names a file. */
export interface ReadFileParams {
  sessionId?: string;
  terminalId?: string;
  /** the first, counted from 1 */
  line?: number;
  /** how many; as many as fit by default */
  lines?: number;
  /** Path starts at the session's directory, or is an absolute path or a file: URI within it. */
  path: string;
}

/** ReadPaneParams asks for some of a pane's lines. */
export interface ReadPaneParams {
  pane_id: string;
  query?: string;
  from?: number;
  count?: number;
}

/** ReadTerminalParams asks for some of a terminal's lines. */
export interface ReadTerminalParams {
  terminalId: string;
  query?: string;
  from?: number;
  count?: number;
}

/** A Reference stands for the bytes of an image or a file, whose data or blob is then empty. */
export interface Reference {
  /** opaque; the bytes are at /attachments/ID */
  id: string;
  /** in bytes */
  size: number;
  /** of a picture as it is shown, if Bridge can read its header */
  width?: number;
  height?: number;
}

/** ReloadConfigResult says what a reload did. */
export interface ReloadConfigResult {
  file: string;
  /** the keys and tables whose new values are in force */
  changed: string[];
  /** such as of a change that cannot take effect */
  warnings: string[];
}

/** RemoveWorktreeParams names the session whose worktree is to go. */
export interface RemoveWorktreeParams {
  sessionId: string;
  /** even with work that is uncommitted or not merged */
  force?: boolean;
}

/** RemoveWorktreeResult says what is left. */
export interface RemoveWorktreeResult {
  /** as in the timeline */
  notice: string;
}

/** A ReplayRange limits what session/load replays. */
export interface ReplayRange {
  /** only what follows this seq */
  afterSeq?: number;
  /** only the last so many stored updates */
  tail?: number;
}

/** ResizeTerminalParams gives a terminal's new size. */
export interface ResizeTerminalParams {
  terminalId: string;
  cols: number;
  rows: number;
  /** Passive only records the size of an attached client's window, unless that client owns the terminal's size. */
  passive?: boolean;
}

/** ResizeTerminalResult holds the size that the terminal has now. */
export interface ResizeTerminalResult {
  cols: number;
  rows: number;
}

/** A Resource is a file's content embedded in a prompt: Text, or Blob in base64. */
export interface Resource {
  uri: string;
  mimeType?: string;
  text?: string;
  blob?: string;
}

/** RestartServerParams is empty, unless a service is being installed again. Only the main token may set a field. */
export interface RestartServerParams {
  /** the next server's, beginning with an absolute path */
  command?: string[];
  /** each as NAME=value, or as NAME to remove it */
  env?: string[];
  /** Exit has the server exit and leave its work for the next one, which the caller starts. */
  exit?: boolean;
}

/** RestartServerResult says that a restart is under way. */
export interface RestartServerResult {
  /** Busy says that it is an earlier request's. Ask the next server again. */
  busy?: boolean;
}

/**
 * ResumeSessionParams names a session to return to. It keeps its own directory, and its MCP servers unless some are
 * given.
 */
export interface ResumeSessionParams {
  sessionId: string;
  /** in a workspace; "" or "/" for the first */
  cwd: string;
  mcpServers: MCPServer[];
}

/** RevokeDeviceParams names a device. */
export interface RevokeDeviceParams {
  deviceId: string;
  /**
   * Issued also revokes the devices that it issued, those that they issued, and so on. The device itself may have been
   * revoked already.
   */
  issued?: boolean;
}

/** RevokeDeviceResult says which devices lost access, and which that come from the named one still have it. */
export interface RevokeDeviceResult {
  revoked: Device[];
  remaining: Device[];
}

/** A Rewind records that a session went back to an earlier state. The log keeps what it takes back. */
export interface Rewind {
  id: string;
  /** the turn before which the session now stands */
  turnId?: string;
  /** in place of TurnID: the rewind before which it now stands */
  undoes?: string;
  fromSeq: number;
  toSeq: number;
  /** TakenBack is all that is taken back from here on, in order. It replaces any earlier list. */
  takenBack: SeqRange[];
  /** the turn's, to be sent again */
  prompt?: ContentBlock[];
}

/** RewindParams names the first turn to take back. */
export interface RewindParams {
  sessionId: string;
  turnId: string;
  /** take back only the conversation */
  keepFiles?: boolean;
}

/** A RewindPreview is what a rewind would do. */
export interface RewindPreview {
  /** those that it takes back */
  turns: ListedTurn[];
  /** those with the person's edits first */
  files: RewoundFile[];
  /** how many files did not fit */
  more?: number;
  kept?: KeptFile[];
  /** Commits is how many the branch has gained since. They stay, so the restored files will show as uncommitted. */
  commits?: number;
  /**
   * FilesUnavailable says why the files cannot go back. Then a rewind needs keepFiles, unless the turn was imported.
   */
  filesUnavailable?: string;
}

/** A RewoundFile is what a rewind would do to one file: "deleted" means that it deletes it. */
export interface RewoundFile {
  path: string;
  /** added, modified or deleted */
  status: FileStatus;
  /** lines */
  added: number;
  /** lines */
  removed: number;
  /** it was changed outside the session's turns, as by the person */
  edited?: boolean;
}

/** RunImportParams selects the threads to import. */
export interface RunImportParams {
  /** all new or changed ones by default */
  threadIds?: string[];
}

/** RunImportResult says what became of each thread. */
export interface RunImportResult {
  threads: ImportedThread[];
}

/** RunToolParams names a tool and its arguments. */
export interface RunToolParams {
  sessionId: string;
  name: string;
  arguments?: unknown;
  _meta?: {
    bridge: PromptOptions;
  };
}

/** SearchParams asks for passages that have all the words of a query. */
export interface SearchParams {
  query: string;
  /** all sessions by default */
  sessionId?: string;
  /** 50 by default */
  limit?: number;
}

/** SearchResult holds the hits, from the newest session to the oldest. */
export interface SearchResult {
  hits: Hit[];
}

/** A SeqRange is the entries of a session's log from one seq to another, both included. */
export interface SeqRange {
  fromSeq: number;
  toSeq: number;
}

/** ServerCapabilities lists the optional parts of ACP that Bridge supports. */
export interface ServerCapabilities {
  loadSession: boolean;
  promptCapabilities: PromptCapabilities;
  mcpCapabilities: MCPCapabilities;
  sessionCapabilities: SessionCapabilities;
  _meta: {
    bridge: ServerFeatures;
  };
}

/** ServerFeatures lists Bridge's additions to ACP. */
export interface ServerFeatures {
  /** as which the log names this client */
  device: Actor;
  /** of the computer */
  hostName?: string;
  methods: string[];
  afterSeq: boolean;
  tail: boolean;
  promptId: boolean;
  echo: boolean;
  presence: boolean;
  transfers: boolean;
  attachments: AttachmentForm;
  creationId: boolean;
}

/** ServerInfo names the server. */
export interface ServerInfo {
  name: string;
  title: string;
  version: string;
}

/** A ServerProcess describes a running server. */
export interface ServerProcess {
  version: string;
  /** the path that a restart runs */
  program: string;
  /** differs between files, even of one version */
  build: string;
  /** RestartFailure says why the last restart ran the old program again. */
  restartFailure?: string;
}

/**
 * SessionCapabilities lists the optional session methods. It leaves out close: that would promise to cancel, and some
 * clients send it whenever they leave.
 */
export interface SessionCapabilities {
  list: Empty;
  resume: Empty;
  delete: Empty;
  fork: Empty;
}

/** SessionDetails is what Bridge adds to a listed session. */
export interface SessionDetails {
  state: State;
  mode?: string;
  modeName?: string;
  tags?: string[];
  /** continues it in the agent's own interface */
  resumeCommand?: string;
  /** the agents whose own copy a delete leaves */
  keptBy?: string[];
  worktree?: Worktree;
  archived?: boolean;
  attention?: Attention;
  outcome?: StopReason;
  unseen?: boolean;
  held?: number;
}

/** A SessionRef names the session that a request is about. */
export interface SessionRef {
  sessionId: string;
}

/** SessionSpent is what one session used. */
export interface SessionSpent {
  sessionId: string;
  title?: string;
  /** excluding those read from a cache */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** the agent's own estimate */
  costUsd?: number;
}

/** SetModeParams names a mode. */
export interface SetModeParams {
  sessionId: string;
  modeId: string;
}

/** SetOptionParams gives a setting a value. */
export interface SetOptionParams {
  sessionId: string;
  /** mode, model, effort, access, network or plan */
  configId: string;
  value: string;
}

/** A Setting is a value for a ConfigOption, as session/set_config_option takes it. */
export interface Setting {
  configId: string;
  value: string;
}

/** A SettingChange is the timeline's record of a new value for a ConfigOption. */
export interface SettingChange {
  configId: string;
  name: string;
  value: string;
  valueName: string;
}

/** SetupResult holds the server's workspaces and agents. */
export interface SetupResult {
  workspaces: string[];
  /** of a new session */
  mode: string;
  agents: AgentSetup[];
}

/** A Side is one of the two versions of a changed file. */
export type Side = "before" | "after";

/** A Snapshot is a session's state as of one point in its log. */
export interface Snapshot {
  seq: number;
  cwd: string;
  worktree?: Worktree;
  title?: string;
  tags?: string[];
  /** the running one */
  turn?: Turn;
  /** queued and held */
  queue?: Turn[];
  plan?: PlanEntry[];
  openCalls?: ToolCall[];
  commands: Command[];
  /** see Info */
  resumeCommand?: string;
  /** see Info */
  keptBy?: string[];
  background?: Task[];
  limitStop?: LimitStop;
  /** those in which a running turn can be steered */
  steerModes?: string[];
  /** see Rewind */
  takenBack?: SeqRange[];
  /** the id of the latest rewind that is in force */
  undoRewind?: string;
}

/** Spending is what some work has used, as far as its agent reports that. */
export interface Spending {
  /** excluding those read from a cache */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** the agent's own estimate */
  costUsd?: number;
}

/** Spent is what one agent used on one day. */
export interface Spent {
  /** YYYY-MM-DD, in the server's time zone */
  day: string;
  agent: string;
  /** excluding those read from a cache */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** the agent's own estimate */
  costUsd?: number;
}

/** A State says what a session is doing. */
export type State = "idle" | "running" | "awaiting_approval" | "deleted";

/** A StopReason says why a turn ended. */
export type StopReason =
  | "end_turn"
  | "max_tokens"
  | "max_turn_requests"
  | "refusal"
  | "cancelled"
  | "error"
  | "interrupted";

/** StopTaskParams names a background task. */
export interface StopTaskParams {
  sessionId: string;
  toolCallId: string;
}

/** SubscribePushParams is a browser's PushSubscription as JSON. */
export interface SubscribePushParams {
  endpoint: string;
  keys: PushKeys;
}

/** SummarizePaneParams asks for a summary. */
export interface SummarizePaneParams {
  pane_id: string;
  include_recent_output?: boolean;
  output_lines?: number;
}

/** A Summary says what one pane's agent is doing. What is not known is null or empty. */
export interface Summary {
  pane_id: string;
  agent_type: string | null;
  is_agent: boolean;
  activity: {
    state: string | null;
    description: string | null;
    duration_secs: number;
  };
  session: {
    id: string | null;
    model: string | null;
    tokens_used: number | null;
  };
  recent_tools: string[];
  context: {
    is_awaiting_input: boolean;
    is_awaiting_confirmation: boolean;
    tags: string[];
    cwd: string;
  };
  recent_output?: string[];
}

/** TagTerminalParams holds what to change. */
export interface TagTerminalParams {
  terminalId: string;
  /** "" names it after what runs in it */
  name?: string;
  /** replaces them all */
  tags?: string[];
  /** "" lets the detectors find out themselves */
  agent?: string;
}

/** A Task is a tool call that goes on between turns: a command, a sub-agent, a timer or a goal. */
export interface Task {
  toolCallId: string;
  agent: string;
  title: string;
  kind?: ToolKind;
}

/** TaskList holds a session's background tasks, the oldest first. */
export interface TaskList {
  tasks: Task[];
}

/** A Terminal is a terminal as a list shows it. */
export interface Terminal {
  terminalId: string;
  command: string[];
  /** of the foreground process, where that is known */
  cwd: string;
  /** as the program set it, less any spinner */
  title: string;
  /** as a person set it */
  name?: string;
  cols: number;
  rows: number;
  tags: string[];
  /** in Unix milliseconds */
  createdAt: number;
  /** null while the program runs */
  exitCode: number | null;
  /** null if none was found */
  agent: DetectedAgent | null;
}

/** A TerminalChoice is one answer to a question in a terminal. */
export interface TerminalChoice {
  label: string;
  detail?: string;
  needsTerminal?: boolean;
}

/** TerminalInputParams holds keys to type. */
export interface TerminalInputParams {
  terminalId: string;
  data?: string;
  /** for bytes that are not text */
  base64?: string;
}

/** TerminalOutputParams is output of one terminal. */
export interface TerminalOutputParams {
  terminalId: string;
  cols?: number;
  rows?: number;
  data?: string;
  /** the data paints the whole terminal anew, scrollback included */
  fresh?: boolean;
  /** set on the last output */
  exitCode?: number;
  /** why Bridge ended the program, if it did. The data says so too */
  reason?: string;
}

/** A TerminalQuestion is a question with choices, read from a terminal's screen. */
export interface TerminalQuestion {
  questionId: string;
  text: string;
  subject?: string;
  partial?: boolean;
  choices: TerminalChoice[];
}

/** A TerminalRef names the terminal that a request is about. */
export interface TerminalRef {
  terminalId: string;
}

/** A TerminalState is a change in what a terminal's agent is doing. */
export interface TerminalState {
  /** in Unix milliseconds */
  at: number;
  /** empty once there is none */
  agent?: string;
  state?: string;
  description?: string;
  rule?: string;
}

/** TerminalStatesResult holds a terminal's latest changes of state, oldest first. */
export interface TerminalStatesResult {
  states: TerminalState[];
}

/** A Thread is a conversation that an agent has stored in its own files. */
export interface Thread {
  threadId: string;
  agent: string;
  cwd: string;
  title: string;
  updatedAt: string;
  /** in bytes */
  size: number;
  state: ImportState;
  /** once it has been imported */
  sessionId?: string;
}

/** ThumbnailParams is a small copy of the picture that a reference stands for. */
export interface ThumbnailParams {
  /** the reference's */
  id: string;
  /** a JPEG, or the picture itself if it is that small, in base64 */
  image: string;
}

/** ThumbnailsParams selects the end of a session's log, as the options of session/load do. */
export interface ThumbnailsParams {
  sessionId: string;
  afterSeq?: number;
  /** 200 by default, and at most */
  tail?: number;
}

/** A ToolCall announces that the agent uses a tool. It must have a title. */
export interface ToolCall {
  toolCallId: string;
  title?: string;
  name?: string;
  kind?: ToolKind;
  status?: ToolStatus;
  content?: ToolContent[];
  locations?: Location[];
  rawInput?: unknown;
  rawOutput?: unknown;
  _meta?: Meta;
}

/** A ToolCallUpdate replaces those fields of an announced call that it sets. */
export interface ToolCallUpdate {
  toolCallId: string;
  title?: string;
  name?: string;
  kind?: ToolKind;
  status?: ToolStatus;
  content?: ToolContent[];
  locations?: Location[];
  rawInput?: unknown;
  rawOutput?: unknown;
  _meta?: Meta;
}

/** ToolContent is one part of what a tool call produced: a block or a diff. */
export interface ToolContent {
  /** "content" or "diff" */
  type: string;
  content?: ContentBlock;
  path?: string;
  /** nil for a new file */
  oldText?: string;
  newText?: string;
}

/** A ToolKind lets a client choose an icon and a layout for a tool call. */
export type ToolKind =
  | "read"
  | "edit"
  | "delete"
  | "move"
  | "search"
  | "execute"
  | "think"
  | "fetch"
  | "switch_mode"
  | "other";

/** A ToolRun asks Bridge to run one of its own tools, such as codex.run. */
export interface ToolRun {
  name: string;
  arguments?: unknown;
}

/** A ToolStatus says how far a tool call has come. */
export type ToolStatus = "pending" | "in_progress" | "completed" | "failed";

/** TransferParams is empty while a message of the client's is still arriving. */
export interface TransferParams {
  /** the size on the wire of the message that follows this one */
  nextBytes?: number;
}

/** A Turn is one prompt and all that the agent does in answer. */
export interface Turn {
  id: string;
  state: TurnState;
  promptId?: string;
  /** while queued or held, and when it ends without having run */
  prompt?: ContentBlock[];
  /** in place of Prompt */
  tool?: ToolRun;
  /** it is one of Bridge's own slash commands, which no agent runs */
  command?: boolean;
  stopReason?: StopReason;
  error?: string;
  /** who sent the prompt, or last edited it */
  by?: Actor;
  /** who cancelled it, or dropped it from the queue */
  cancelledBy?: Actor;
}

/** A TurnState is a stage in a turn's life. */
export type TurnState = "queued" | "held" | "running" | "ended";

/** UndoRewindParams names a rewind. */
export interface UndoRewindParams {
  sessionId: string;
  /** by default the latest that is in force */
  rewindId?: string;
  /** bring back only the conversation */
  keepFiles?: boolean;
}

/**
 * An Update is the payload of a session/update notification: a Chunk, ToolCall, ToolCallUpdate, Plan, Usage, Commands,
 * ModeChange, OptionsChange or InfoChange.
 */
export type Update =
  | ({ sessionUpdate: "user_message_chunk" } & Chunk)
  | ({ sessionUpdate: "agent_message_chunk" } & Chunk)
  | ({ sessionUpdate: "agent_thought_chunk" } & Chunk)
  | ({ sessionUpdate: "tool_call" } & ToolCall)
  | ({ sessionUpdate: "tool_call_update" } & ToolCallUpdate)
  | ({ sessionUpdate: "plan" } & Plan)
  | ({ sessionUpdate: "usage_update" } & Usage)
  | ({ sessionUpdate: "available_commands_update" } & Commands)
  | ({ sessionUpdate: "current_mode_update" } & ModeChange)
  | ({ sessionUpdate: "config_option_update" } & OptionsChange)
  | ({ sessionUpdate: "session_info_update" } & InfoChange);

/** Usage says how full the model's context window is, in tokens. */
export interface Usage {
  used: number;
  size: number;
  cost?: Cost;
  _meta?: Meta;
}

/** UsageParams selects what is counted. */
export interface UsageParams {
  /** all sessions by default */
  sessionId?: string;
  /** today is the first; all by default */
  days?: number;
}

/** A UsageReport is what agents have used, and may still use. */
export interface UsageReport {
  /** by agent, the soonest reset first */
  limits: AgentLimit[];
  /** the latest first; deleted sessions count too */
  days: Spent[];
  /** those with the most tokens in these days */
  sessions: SessionSpent[];
  /** of Days */
  total: Spending;
}

/** WaitForPaneParams says what to wait for, and how long. */
export interface WaitForPaneParams {
  pane_id: string;
  states: string[];
  timeout_secs?: number;
}

/** WaitForPaneResult says how a wait ended. */
export interface WaitForPaneResult {
  reached: boolean;
  summary: Summary;
}

/** WarmResult says what came of a warm start. */
export interface WarmResult {
  /** this request started an agent, which is ready */
  started: boolean;
}

/** WholeEntryParams names one entry of a session's log. */
export interface WholeEntryParams {
  sessionId: string;
  seq: number;
}

/** A Worktree is a git worktree that was made for a session. */
export interface Worktree {
  branch: string;
  /**
   * Base is the branch that the work started from and is merged into: a local one such as "main", or a remote's such as
   * "origin/main".
   */
  base: string;
  /** the root of the checkout that it was made from */
  repository: string;
  /** its own directory, which holds the session's */
  root: string;
  removed?: boolean;
}

/** WorktreeOptions asks for a session in a new worktree and branch. */
export interface WorktreeOptions {
  /** by default the branch that is checked out */
  base?: string;
  /** must not exist; by default it is named after the task */
  branch?: string;
  /** by default the first prompt */
  task?: string;
}
