// A pairing code from a page that is paired. An app that Safari installs needs one, since it starts with empty storage.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Invitation } from "../net/api.gen.ts";
import { explain } from "../state/toast.ts";
import { AnyComputerSheet } from "./AnyComputerSheet.tsx";
import { CopyButton, ErrorMessage } from "./controls.tsx";
import { useComputer } from "./useComputer.ts";

function Invite(): VNode {
  const { connection } = useComputer();
  const [{ invitation, error }, setAnswer] = useState<{ invitation?: Invitation; error?: string }>({});
  // Not by useCall, whose next socket would replace the code while it is being typed elsewhere.
  const invite = () =>
    connection.call("_bridge/device/invite", {}).then(
      (invitation) => setAnswer({ invitation }),
      (failure) => setAnswer({ error: explain(failure) }),
    );
  return (
    <div class="panel-body">
      <p>
        An app that you add from Safari to the Home Screen or the Dock starts unpaired. Copy a code here, open the app
        and paste it. Any other browser can use one too.
      </p>
      {invitation && (
        <>
          <div class="invitation">
            <output class="mono" aria-label="Pairing code">
              {invitation.code}
            </output>
            <CopyButton label="Copy code" text={invitation.code} />
          </div>
          <p class="aside">It works once, within 5 minutes, and gives the same access as this page has.</p>
        </>
      )}
      <ErrorMessage text={error} />
      <div class="buttons">
        <button
          type="button"
          class={invitation ? "button" : "button primary"}
          disabled={!connection.online}
          onClick={invite}
        >
          {invitation ? "Show a new code" : "Show a code"}
        </button>
      </div>
    </div>
  );
}

export function InviteSheet({ onClose }: { onClose(): void }): VNode {
  return (
    <AnyComputerSheet title="Pair an app or a device" onClose={onClose}>
      <Invite />
    </AnyComputerSheet>
  );
}
