// The server that `go test` has started, and the network on the way to it.
import { Relay } from "./relay.mjs";

const { WEB_CONTROL, WEB_SERVER } = process.env;

export const relay = await new Relay().start(WEB_SERVER);

/** Runs a command of the binary; or "kill" or "start" for the server, "proceed" for a paused model, "desk" for Codex alone. */
export async function errand(...args) {
  return (await fetch(WEB_CONTROL, { method: "POST", body: JSON.stringify(args) })).text();
}

export const newCode = async () => JSON.parse(await errand("pair", "--json")).code;
