import type { Attention } from "../net/api.gen.ts";
import type { Listed } from "./computers.ts";
import { isLookedAt } from "./seen.ts";

/** What a session or a terminal needs of a person. What they are looking at is no news, even before Bridge knows. */
export function attentionOf(item: Listed): Attention {
  const { attention = "quiet" } = item;
  if (item.stale && !isNews(attention)) return "quiet"; // whether it still waits or works is unknown
  if (item.state.startsWith("awaiting_")) return "waiting";
  return isNews(attention) && isLookedAt(item, item.computer.address) ? "quiet" : attention;
}

export const isNews = (attention: Attention): boolean => attention === "failed" || attention === "finished";

export const isWaiting = (item: Listed): boolean => attentionOf(item) === "waiting";
