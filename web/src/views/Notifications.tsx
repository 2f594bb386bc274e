import { signal } from "@preact/signals";
import { Bell, BellOff } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { computers } from "../state/computers.ts";
import type { Obstacle } from "../state/push.ts";
import { drawer } from "../state/route.ts";
import { explain } from "../state/toast.ts";
import { ErrorMessage, IconButton, Sentence, Sheet } from "./controls.tsx";
import { useCall } from "./useCall.ts";
import { ComputerContext, useComputer } from "./useComputer.ts";

/** Whether the sheet is open. */
export const choosingNotifications = signal(false);

const reasons: Record<Obstacle, string> = {
  insecure: "Browsers allow notifications only over HTTPS. Start Bridge with TLS, or reach it through a tunnel.",
  uninstalled:
    "On an iPhone or iPad, only an installed app can notify you. Tap Share, then Add to Home Screen, and open Bridge from there.",
  unsupported: "This browser has no push notifications. A private window often lacks them.",
  denied: "Notifications are blocked for this site. Allow them in the browser's site settings, then come back.",
};

function close(): void {
  choosingNotifications.value = false;
}

export function NotificationsButton(): VNode {
  const paired = computers.paired.value;
  const on = paired.filter(({ push }) => push.subscribed.value).length;
  const state = on === 0 ? "off" : on === paired.length ? "on" : `on for ${on} of ${paired.length} computers`;
  return (
    <IconButton
      icon={on > 0 ? Bell : BellOff}
      label={`Notifications are ${state}`}
      onClick={() => {
        drawer.value = false;
        choosingNotifications.value = true;
      }}
    />
  );
}

/** The switch for one computer. What keeps the browser from notifying is said once, under the `last`. */
function Setting({ last }: { last: boolean }): VNode {
  const computer = useComputer();
  const { connection, push } = computer;
  const label = computers.label(computer);
  const { subscribed, obstacle } = push;
  const [busy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<{ error?: string; note?: string }>({});
  const webhook = useCall("_bridge/push/status", {}).result?.webhook;
  const { online } = connection;
  const attempt = async (work: Promise<unknown>, note?: string) => {
    setBusy(true);
    setOutcome({});
    setOutcome(
      await work.then(
        () => ({ note }),
        (error) => ({ error: explain(error) }),
      ),
    );
    setBusy(false);
  };
  useEffect(() => {
    // The permission is changed outside the page.
    const refresh = () => push.sync().catch((error) => setOutcome({ error: explain(error) }));
    if (online) void refresh();
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [push, online]);
  return (
    <>
      <button
        type="button"
        class="setting"
        role="switch"
        aria-checked={subscribed.value}
        aria-busy={busy}
        disabled={!online || obstacle.value !== undefined}
        onClick={() => busy || attempt(push.setEnabled(!subscribed.value))}
      >
        <span>
          <b>{label ? `Notify this device about ${label}` : "Notify this device"}</b>
          <small>
            {label && !online
              ? "It is not connected, so this cannot be changed now."
              : "When an agent needs you, finishes or fails, unless you are looking at it here."}
          </small>
        </span>
        <i class="switch" />
      </button>
      {last && obstacle.value && <p class="callout">{reasons[obstacle.value]}</p>}
      <ErrorMessage text={outcome.error} />
      {subscribed.value && (
        <div class="buttons start">
          <button
            type="button"
            class="button"
            disabled={!online}
            onClick={() => busy || attempt(push.test(), "Sent. It should appear in a moment.")}
          >
            Send a test
          </button>
          <span class="aside" role="status">
            {outcome.note}
          </span>
        </div>
      )}
      {webhook && <p class="aside">Bridge also posts them to the webhook in its config.</p>}
      {last && webhook === false && obstacle.value && (
        <p class="aside">
          <Sentence text="An app such as ntfy works without this: set `webhook` under `[notify]` in Bridge's config." />
        </p>
      )}
    </>
  );
}

export function Notifications(): VNode {
  const paired = computers.paired.value;
  return (
    // The sheet is about no one computer.
    <ComputerContext.Provider value={undefined}>
      <Sheet title="Notifications" onClose={close}>
        <div class="panel-body">
          {paired.map((computer) => (
            <ComputerContext.Provider key={computer.id} value={computer}>
              <Setting last={computer === paired.at(-1)} />
            </ComputerContext.Provider>
          ))}
        </div>
      </Sheet>
    </ComputerContext.Provider>
  );
}
