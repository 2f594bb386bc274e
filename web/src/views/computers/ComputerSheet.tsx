import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Computer } from "../../state/computer.ts";
import { rename, revokeCommand, unpair } from "../../state/pairing.ts";
import { report } from "../../state/toast.ts";
import { Sentence, Sheet } from "../controls.tsx";

interface Props {
  computer: Computer;
  onClose(): void;
}

const versionNotes = {
  older:
    "It runs an older Bridge than this page, so some things will not work until you update it. If it revokes this device, it may only show as out of reach.",
  newer: "It runs a newer Bridge than this page, which cannot show all that it does.",
};

function Unpair({ computer, onClose }: Props): VNode {
  const { connection, profile } = computer;
  const question = `Unpair “${profile.name.value}”?`;
  return (
    <Sheet title={question} onClose={onClose}>
      <div class="panel-body">
        <p>
          This device loses its access, and the drafts, unsent prompts and comments that it has for that computer.
          Sessions and terminals there go on.
        </p>
        {connection.credentials.token.value && connection.outOfReach.value && (
          <p class="callout">
            <Sentence text={`It is out of reach, so also run \`${revokeCommand(computer)}\` there.`} />
          </p>
        )}
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            Keep it
          </button>
          <button
            type="button"
            class="button destructive"
            onClick={() => {
              onClose();
              unpair(computer).catch(report);
            }}
          >
            Unpair
          </button>
        </div>
      </div>
    </Sheet>
  );
}

export function ComputerSheet({ computer, onClose }: Props): VNode {
  const { id, address, connection, profile } = computer;
  const { version } = profile.facts.value;
  const [name, setName] = useState(profile.name.value);
  const [unpairing, setUnpairing] = useState(false);
  const save = (event: Event) => {
    event.preventDefault();
    try {
      rename(computer, name.trim());
      onClose();
    } catch (error) {
      report(error);
    }
  };
  if (unpairing) return <Unpair computer={computer} onClose={onClose} />;
  return (
    <Sheet title="Computer" onClose={onClose}>
      <form class="panel-body" onSubmit={save}>
        <label class="field">
          Name
          <input placeholder="Its host name" value={name} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
        <div class="field">
          Address<span class="mono">{address.href}</span>
        </div>
        {!id && <p class="aside">It serves this page.</p>}
        {version && <p class="callout">{versionNotes[version]}</p>}
        <div class="buttons apart">
          <button
            type="button"
            class="button danger"
            disabled={!id && !connection.credentials.token.value}
            onClick={() => setUnpairing(true)}
          >
            Unpair…
          </button>
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Sheet>
  );
}
