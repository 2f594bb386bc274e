import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { HOME, shortAddress } from "../../net/address.ts";
import { codeFor, isMixedContent, parseInvitation } from "../../net/invitation.ts";
import type { Computer } from "../../state/computer.ts";
import { pair } from "../../state/pairing.ts";
import { explain } from "../../state/toast.ts";
import { CodeField } from "../CodeField.tsx";
import { ErrorMessage, Sentence } from "../controls.tsx";

const NO_ADDRESS = "Enter the link that `bridge pair` prints, or an address such as https://desk.example.";

function MixedContent({ address }: { address: URL }): VNode {
  return (
    <p class="callout" role="alert">
      This page came over HTTPS, so the browser will not let it reach {address.origin}, which is plain HTTP. Give that
      computer an HTTPS address, for example with Tailscale, or open its own page instead.
    </p>
  );
}

/** Pairs a new computer, or the `known` one again. Nothing is ever filled in from the page's own address. */
export function PairForm({ known }: { known?: Computer }): VNode {
  const [link, setLink] = useState("");
  const [typedCode, setCode] = useState("");
  const [name, setName] = useState("");
  const [error, setError] = useState("");
  const [busy, setBusy] = useState(false);
  const invitation = known ? { address: known.address, code: "" } : parseInvitation(link, HOME);
  const blocked = invitation && isMixedContent(invitation.address, HOME);
  const submit = async (event: Event) => {
    event.preventDefault();
    setError(invitation ? "" : NO_ADDRESS);
    if (!invitation) return;
    setBusy(true);
    try {
      await pair(invitation.address, invitation.code || codeFor(invitation.address, typedCode), name.trim());
      for (const set of [setLink, setCode, setName]) set("");
    } catch (failure) {
      setError(failure instanceof Error ? failure.message : explain(failure)); // a host's name keeps its case
    }
    setBusy(false);
  };
  return (
    <form class="pair-form" aria-label={known ? "Pair again" : "Pair another computer"} onSubmit={submit}>
      <p class="aside">
        <Sentence text={`Run \`bridge pair\` there, and ${known ? "enter its code" : "paste its link"} here.`} />
      </p>
      {!known && (
        <label class="field">
          Link or address
          <input
            required
            inputMode="url"
            placeholder="https://desk.example"
            autocomplete="off"
            autocapitalize="none"
            spellcheck={false}
            value={link}
            onInput={(event) => setLink(event.currentTarget.value)}
          />
        </label>
      )}
      {blocked && <MixedContent address={invitation.address} />}
      {!invitation?.code && <CodeField value={typedCode} onChange={setCode} />}
      {!known && (
        <label class="field">
          Name
          <input placeholder="Its host name" value={name} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
      )}
      <ErrorMessage text={error} />
      <button type="submit" class="button primary" disabled={busy || blocked}>
        {busy ? "Pairing…" : invitation ? `Pair with ${shortAddress(invitation.address)}` : "Pair"}
      </button>
    </form>
  );
}
