// How the computers are doing, in the sidebar and wherever one is chosen.
import type { VNode } from "preact";
import type { Computer } from "../state/computer.ts";
import { computers } from "../state/computers.ts";
import { href } from "../state/route.ts";

const statusWords = { connecting: "Connecting…", online: "Connected", reconnecting: "Reconnecting…" };
const versionWords = { older: "Older version", newer: "Newer version" };

/** What is wrong with a computer for longer than a moment, if anything. */
function troubleOf({ id, connection, profile }: Computer): string | undefined {
  const { token, revoked, addressTaken } = connection.credentials;
  const { version } = profile.facts.value;
  if (!token.value) return id || revoked.value ? "Revoked" : "Not paired";
  if (addressTaken.value) return "Address taken";
  if (connection.outOfReach.value) return "Out of reach";
  return version && versionWords[version];
}

export function ComputerStatus({ computer }: { computer: Computer }): VNode {
  const trouble = troubleOf(computer);
  const status = computer.connection.status.value;
  return (
    <span class={trouble ? "link" : `link ${status}`}>
      <i class="dot" />
      {trouble ?? statusWords[status]}
    </span>
  );
}

/** Marks the computers that have trouble. With just one, each view says that itself. */
export function Troubled(): VNode | null {
  const troubled = computers.all.value.filter(troubleOf);
  if (!computers.several || troubled.length === 0) return null;
  return (
    <ul class="troubled" aria-label="Computers with trouble">
      {troubled.map((computer) => (
        <li key={computer.id}>
          <a href={href({ computer: "", computers: "" })}>
            <span class="title">{computer.profile.name.value}</span>
            <ComputerStatus computer={computer} />
          </a>
        </li>
      ))}
    </ul>
  );
}

export function OverallStatus(): VNode {
  const all = computers.all.value;
  const online = all.filter(({ connection }) => connection.online).length;
  return (
    <p class={online === all.length ? "link online" : "link"} role="status">
      <i class="dot" />
      {computers.several ? `${online} of ${all.length} connected` : statusWords[computers.home.connection.status.value]}
    </p>
  );
}
