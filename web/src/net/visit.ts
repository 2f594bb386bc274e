// A short connection, for a computer that is not paired yet, or no longer.
import type { ServerFeatures } from "./api.gen.ts";
import { Disconnected, Peer } from "./peer.ts";
import { greeting, openSocket } from "./socket.ts";

/** It allows for a poor link. */
const VISIT_MS = 15_000;
/** The status with which Bridge closes a revoked device's sockets. */
const REVOKED = 1008;

class Revoked extends Disconnected {}

/** Runs `work` on a socket of its own. Fails with `Disconnected` if that does not open, or ends first. */
export function visit<T>(
  address: URL,
  token: string,
  work: (peer: Peer, features: Partial<ServerFeatures>) => Promise<T>,
): Promise<T> {
  const socket = openSocket(address, token);
  const peer = new Peer(socket, () => false);
  return new Promise<T>((resolve, reject) => {
    setTimeout(() => reject(new Disconnected()), VISIT_MS);
    socket.onclose = ({ code }) => reject(code === REVOKED ? new Revoked() : new Disconnected());
    socket.onopen = () =>
      peer
        .call("initialize", greeting({}))
        .then(({ agentCapabilities }) => work(peer, agentCapabilities._meta.bridge))
        .then(resolve, reject);
  }).finally(() => peer.close());
}

/** Has a computer take back a token, and reports whether it did. An older Bridge does not say whose the token is. */
export function revoke(address: URL, token: string, deviceId = ""): Promise<boolean> {
  return visit(address, token, (peer, { device }) =>
    peer.call("_bridge/device/revoke", { deviceId: device?.id ?? deviceId }),
  ).then(
    () => true,
    (error) => error instanceof Revoked,
  );
}
