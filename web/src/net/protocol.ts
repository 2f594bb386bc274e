// The parts of ACP and of Bridge's additions that the page uses. See docs/protocol.md.

export interface Block {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
  uri?: string;
  name?: string;
  resource?: { uri: string; text?: string };
}

export interface Diff {
  type: "diff";
  path: string;
  oldText?: string | null;
  newText: string;
}

export type ToolContent = Diff | { type: "content"; content: Block };

export interface PermissionOption {
  optionId: string;
  name: string;
  kind: string;
}

export interface Turn {
  id: string;
  state: "queued" | "held" | "running" | "ended";
  promptId?: string;
  prompt?: Block[];
  tool?: { name: string };
}

export interface Additions {
  turn?: Turn;
  approval?: { id: string; state: string; choice?: PermissionOption };
  notice?: boolean;
  abridged?: boolean;
  parent?: string;
  tags?: string[];
}

export interface ToolCall {
  toolCallId: string;
  title?: string;
  name?: string;
  kind?: string;
  status?: "pending" | "in_progress" | "completed" | "failed";
  content?: ToolContent[];
  rawInput?: unknown;
  rawOutput?: unknown;
  _meta?: { bridge?: Additions };
}

export interface PlanEntry {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Usage {
  used: number;
  size: number;
  cost?: { amount: number; currency: string };
}

export interface Command {
  name: string;
  description: string;
  input?: { hint: string };
}

export interface ConfigOption {
  id: string;
  name: string;
  currentValue: string;
  options: { value: string; name: string; description?: string }[];
}

export interface Chunk {
  sessionUpdate: "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";
  content: Block;
  messageId?: string;
}

/** A server may send other kinds too, which only the raw timeline shows. */
export type Update = { _meta?: { bridge?: Additions } } & (
  | Chunk
  | ({ sessionUpdate: "tool_call" | "tool_call_update" } & ToolCall)
  | { sessionUpdate: "plan"; entries: PlanEntry[] }
  | ({ sessionUpdate: "usage_update" } & Usage)
  | { sessionUpdate: "available_commands_update"; availableCommands: Command[] }
  | { sessionUpdate: "config_option_update"; configOptions: ConfigOption[] }
  | { sessionUpdate: "current_mode_update"; currentModeId: string }
  | { sessionUpdate: "session_info_update"; title?: string }
);

export interface Logged {
  sessionId: string;
  update: Update;
  _meta: { bridge: { seq: number; firstSeq?: number; at: number } };
}

export interface Snapshot {
  seq: number;
  cwd: string;
  title?: string;
  tags?: string[];
  turn?: Turn;
  queue?: Turn[];
  plan?: PlanEntry[];
  openCalls?: ToolCall[];
  commands: Command[] | null;
  resumeCommand?: string;
}

export interface Opened {
  configOptions: ConfigOption[];
  _meta: { bridge: Snapshot };
}

export interface PermissionRequest {
  sessionId: string;
  toolCall: ToolCall;
  options: PermissionOption[];
}

export interface Listed {
  sessionId: string;
  cwd: string;
  title?: string;
  updatedAt: string;
  _meta: { bridge: { state: string; mode?: string; tags?: string[]; resumeCommand?: string } };
}

export interface Pane {
  pane_id: string;
  kind: "terminal" | "session";
  title: string;
  agent_type: string | null;
  state: string;
  description: string;
  since: number;
  tags: string[] | null;
  cwd: string;
}

export interface Hit {
  sessionId: string;
  title?: string;
  seq: number;
  kind: string;
  snippet: string;
  match: string;
}

export interface Setup {
  workspaces: string[];
  mode: string;
  agents: {
    name: string;
    modes: { id: string; name: string; description?: string }[];
    available: boolean;
    detail?: string;
  }[];
}

export interface Directory {
  path: string;
  parent?: string;
  directories: string[] | null;
}

export interface TerminalOutput {
  terminalId: string;
  cols?: number;
  rows?: number;
  data?: string;
  fresh?: boolean;
}

/** A session that an agent keeps on Bridge's computer. */
export interface Thread {
  threadId: string;
  agent: string;
  cwd: string;
  title: string;
  updatedAt: string;
  state: "new" | "changed" | "current" | "deleted";
  sessionId?: string;
}

export interface Imported extends Thread {
  skipped: number;
  error?: string;
}

export interface PushStatus {
  key: string;
  endpoint?: string;
  webhook: boolean;
}

/** What Bridge sends unasked, by method. */
export interface Incoming {
  "session/update": Logged;
  "session/request_permission": PermissionRequest;
  "$/cancel_request": { requestId: RequestId };
  "_bridge/session/changed": Listed;
  "_bridge/status/changed": Pane;
  "_bridge/terminal/output": TerminalOutput;
  "_bridge/import/progress": { threadId: string; read: number; total: number };
  "_bridge/presence": { pane_id: string };
  "_bridge/export/part": { exportId: string; text: string };
}

export type RequestId = number | string;

export const Code = { unknownMethod: -32601, invalidParams: -32602, notFound: -32002 } as const;
