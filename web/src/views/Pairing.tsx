import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { deviceName, installed } from "../browser/device.ts";
import { codeFor } from "../net/invitation.ts";
import { redirect, route } from "../state/route.ts";
import { explain } from "../state/toast.ts";
import { CodeField } from "./CodeField.tsx";
import { ErrorMessage } from "./controls.tsx";
import { useComputer } from "./useComputer.ts";

export function Pairing(): VNode {
  const { credentials } = useComputer().connection;
  const { token, revoked } = credentials;
  const [code, setCode] = useState("");
  const [name, setName] = useState(deviceName);
  const [error, setError] = useState("");
  const [busy, setBusy] = useState(false);
  const redeem = async (entered: string) => {
    setBusy(true);
    try {
      await credentials.pair(codeFor(credentials.address, entered), name);
    } catch (failure) {
      setError(explain(failure));
    }
    setBusy(false);
  };

  const linked = route.value.pair;
  useEffect(() => {
    if (linked === undefined) return;
    void (async () => {
      if (token.peek()) await credentials.check();
      if (!token.peek()) await redeem(linked); // a device that is paired does not become a second one
      redirect({}); // the code leaves the address bar and the history
    })();
  }, [linked]);

  return (
    <main class="page">
      <form
        class="pairing"
        onSubmit={(event) => {
          event.preventDefault();
          void redeem(code);
        }}
      >
        <img src="icon.svg" alt="" />
        <h1>Pair this device</h1>
        {revoked.value && <p class="callout">This device's access was revoked.</p>}
        <p>
          Run <code>bridge pair</code> on your computer, then scan its QR code or type the code here.
        </p>
        {installed && (
          <p class="callout">
            This app does not share your browser's pairing. If the browser is paired, open Bridge there, choose{" "}
            <b>Pair an app or a device</b>, the phone at the foot of the sidebar, and paste its code here.
          </p>
        )}
        <CodeField value={code} onChange={setCode} />
        <label class="field">
          Device name
          <input required value={name} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
        <ErrorMessage text={error} />
        <button type="submit" class="button primary" disabled={busy}>
          {busy ? "Pairing…" : "Pair"}
        </button>
      </form>
    </main>
  );
}
