// What is left of the accounts' limits, and where the tokens went.
import type { VNode } from "preact";
import type { AgentLimit, Spending } from "../net/api.gen.ts";
import { UNTITLED } from "../state/roster.ts";
import { href, routeAt } from "../state/route.ts";
import { age, compact, moment } from "../text/format.ts";
import { AnyComputerSheet } from "./AnyComputerSheet.tsx";
import { useCall } from "./useCall.ts";
import { useComputer } from "./useComputer.ts";
import "../styles/usage.css";

/** The longest period of the agents' limits. */
const DAYS = 7;
/** From here on a limit is worth a second look. */
const LOW_PERCENT = 10;

const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" }).format;
const dayName = new Intl.DateTimeFormat("en", { weekday: "short", month: "short", day: "numeric", timeZone: "UTC" });

function cost(usd = 0): string {
  if (usd === 0) return "–";
  return usd < 0.01 ? "<$0.01" : dollars(usd);
}

function Meter({ limit }: { limit: AgentLimit }): VNode {
  const { agent, name, usedPercent, resetsAt, reportedAt } = limit;
  const wasReset = resetsAt !== undefined && resetsAt <= Date.now();
  const left = wasReset ? 100 : Math.floor(100 - usedPercent);
  return (
    <li class={left <= LOW_PERCENT ? "low" : undefined}>
      <span>
        {agent} · {name}
      </span>
      <b>{wasReset ? "Reset" : `${left}% left`}</b>
      <i style={{ "--left": `${left}%` }} />
      <small>
        {resetsAt && `${wasReset ? "Was reset" : "Resets"} ${moment(resetsAt)} · `}Reported {age(reportedAt)}
      </small>
    </li>
  );
}

interface Row {
  name: VNode | string;
  used: Spending;
}

function Table({ title, rows }: { title: string; rows: Row[] }): VNode {
  return (
    <table aria-label={title}>
      <thead>
        <tr>
          {[title, "Input", "Cached", "Output", "Cost"].map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ name, used }, index) => (
          <tr key={index}>
            <th scope="row">{name}</th>
            <td>{compact(used.inputTokens)}</td>
            <td>{compact(used.cachedTokens)}</td>
            <td>{compact(used.outputTokens)}</td>
            <td>{cost(used.costUsd)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function OfSession({ sessionId, refreshKey }: { sessionId: string; refreshKey: unknown }): VNode | null {
  const { result } = useCall("_bridge/usage", { sessionId }, 0, refreshKey);
  return result?.days.length ? <Table title="This session" rows={[{ name: "In all", used: result.total }]} /> : null;
}

function Usage(): VNode {
  const { id: computer, address, roster } = useComputer();
  const sessionId = routeAt(address).session;
  const refreshKey = sessionId && roster.get(sessionId)?.state;
  const { result, error } = useCall("_bridge/usage", { days: DAYS }, 0, refreshKey);
  const days = result?.days.map((used) => ({
    used,
    name: (
      <>
        {dayName.format(new Date(used.day))} <small>{used.agent}</small>
      </>
    ),
  }));
  const sessions = result?.sessions.map((used) => ({
    used,
    name: <a href={href({ computer, session: used.sessionId })}>{used.title ?? UNTITLED}</a>,
  }));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div class="usage" tabIndex={0}>
      {error && <p role="alert">{error}</p>}
      {result?.limits.length === 0 && <p>No agent has reported a limit.</p>}
      <ul aria-label="Limits">
        {result?.limits.map((limit) => (
          <Meter key={limit.agent + limit.name} limit={limit} />
        ))}
      </ul>
      {sessionId && <OfSession sessionId={sessionId} refreshKey={refreshKey} />}
      {result && days?.length ? (
        <Table
          title={`Last ${DAYS} days`}
          rows={days.length > 1 ? [...days, { name: <b>Total</b>, used: result.total }] : days}
        />
      ) : null}
      {sessions?.length ? <Table title="By session" rows={sessions} /> : null}
      {result && <p>Tokens and cost are as the agents report them, for work done through Bridge.</p>}
    </div>
  );
}

export function UsageSheet({ onClose }: { onClose(): void }): VNode {
  return (
    <AnyComputerSheet title="Usage" onClose={onClose}>
      <Usage />
    </AnyComputerSheet>
  );
}
