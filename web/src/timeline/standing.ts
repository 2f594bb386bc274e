import type { Command, ConfigOption, Opened, PlanEntry, Turn, Update, Usage } from "../net/protocol.ts";

/** How a session stands now, whichever part of its log is on screen. */
export interface Standing {
  cwd: string;
  title?: string;
  tags?: string[];
  turn?: Turn;
  queue: Turn[];
  plan: PlanEntry[];
  commands: Command[];
  options: ConfigOption[];
  usage?: Usage;
  resumeCommand?: string;
}

export const unknown: Standing = { cwd: "", queue: [], plan: [], commands: [], options: [] };

/** A snapshot has everything but the context use. */
export function restore({ usage }: Standing, { configOptions, _meta }: Opened): Standing {
  const { cwd, title, tags, turn, queue = [], plan = [], commands, resumeCommand } = _meta.bridge;
  return {
    cwd,
    title,
    tags,
    turn,
    queue,
    plan,
    commands: commands ?? [],
    options: configOptions,
    usage,
    resumeCommand,
  };
}

/** Returns `now` itself if the update changes nothing. */
export function advance(now: Standing, update: Update): Standing {
  switch (update.sessionUpdate) {
    case "plan":
      return { ...now, plan: update.entries };
    case "usage_update":
      return { ...now, usage: update };
    case "available_commands_update":
      return { ...now, commands: update.availableCommands };
    case "config_option_update":
      return { ...now, options: update.configOptions };
    case "session_info_update": {
      const { turn, tags = now.tags } = update._meta?.bridge ?? {};
      return turn ? step(now, turn) : { ...now, title: update.title ?? now.title, tags };
    }
    default:
      return now;
  }
}

function step(now: Standing, turn: Turn): Standing {
  const index = now.queue.findIndex(({ id }) => id === turn.id);
  const queue = now.queue.filter(({ id }) => id !== turn.id);
  switch (turn.state) {
    case "running":
      return { ...now, turn, queue, plan: [] };
    case "ended":
      return { ...now, turn: now.turn?.id === turn.id ? undefined : now.turn, queue };
    default:
      return { ...now, queue: index < 0 ? [...queue, turn] : now.queue.with(index, turn) };
  }
}
