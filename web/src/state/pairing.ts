// Pairing and unpairing computers, which the first load leaves out.
import { deviceName } from "../browser/device.ts";
import { computerId, HOME, shortAddress } from "../net/address.ts";
import { redeem, Unreachable } from "../net/credentials.ts";
import { answers } from "../net/health.ts";
import { isLoopback } from "../net/invitation.ts";
import { revoke, visit } from "../net/visit.ts";
import type { Computer } from "./computer.ts";
import { computers } from "./computers.ts";
import { type Facts, factsOf, isSameComputer } from "./profile.ts";
import { explain } from "./toast.ts";

/** What `bridge pair --app` prints. It is the only way into a Bridge that lets no other page redeem a code. */
const TOKEN = /^[0-9a-f]{64}$/;
/** It allows for a poor link. */
const PROBE_MS = 5_000;

/** A browser does not say why a request failed. */
async function whyUnreachable(address: URL): Promise<string> {
  const where = shortAddress(address);
  if (await answers(address, AbortSignal.timeout(PROBE_MS)))
    return `${where} answers, but does not let this page pair. If it runs an older Bridge, update that, or run \`bridge pair --app NAME\` there and enter the token as the code.`;
  if (address.protocol === "https:")
    return `${where} cannot be reached. Is Bridge running there, and does this browser trust its certificate?`;
  if (!isLoopback(address)) return `${where} cannot be reached. Is Bridge running there?`;
  const safari = HOME.protocol === "https:" ? " Safari also keeps an HTTPS page from reaching it." : "";
  return `${where} cannot be reached. That address means this device, not another computer.${safari}`;
}

async function obtainToken(address: URL, code: string): Promise<{ token: string; deviceId?: string }> {
  if (TOKEN.test(code)) return { token: code };
  try {
    return await redeem(address, code, deviceName());
  } catch (error) {
    throw new Error(error instanceof Unreachable ? await whyUnreachable(address) : explain(error));
  }
}

function identify(address: URL, token: string): Promise<Facts> {
  return visit(address, token, async (peer, features) =>
    factsOf(features, (await peer.call("_bridge/push/status", {})).key),
  ).catch(() => {
    throw new Error(`${shortAddress(address)} refused the token, or cannot be reached by WebSocket.`);
  });
}

/** A computer's word for who it is never moves it to another address, since its drafts would go there too. */
function alreadyPaired({ id, address, profile }: Computer, entered: URL): Error {
  if (!id) return new Error("That is the computer that serves this page.");
  const advice = address.href === entered.href ? "" : ` It is at ${address.href}. To change that, unpair it first.`;
  return new Error(`That computer is already paired, as “${profile.name.value}”.${advice}`);
}

function isTaken(name: string, except?: Computer): boolean {
  return computers.all.value.some((other) => other !== except && other.profile.name.value === name);
}

/** With an empty name, it goes by its host name, or by its address if that is taken. */
export function rename(computer: Computer, name: string): void {
  if (isTaken(name, computer)) throw new Error(`Another computer is called “${name}”.`);
  computer.profile.rename(name);
  if (isTaken(computer.profile.name.value, computer)) computer.profile.rename(shortAddress(computer.address));
}

/** Returns the computer at the address, with nothing left of a different one that was there before. */
function place(address: URL, facts: Facts): Computer {
  const known = computers.get(computerId(address));
  if (known?.profile.facts.value.key && known.profile.facts.value.key !== facts.key) computers.remove(known);
  return computers.get(computerId(address)) ?? computers.add(address);
}

/** With TLS, an address cannot pass to another computer by chance. An older Bridge cannot be asked about its key. */
function keyToCheck(address: URL, { key, hostName }: Facts): string | undefined {
  return computerId(address) && address.protocol === "http:" && hostName ? key : undefined;
}

/** Pairs a computer, or one that has revoked this device again. Throws the reason why not. */
export async function pair(address: URL, code: string, name: string): Promise<void> {
  const known = computers.get(computerId(address));
  if (known) {
    const { credentials } = known.connection;
    if (credentials.token.peek()) await credentials.check();
    // An older Bridge cannot tell this page that it has revoked a token, so a token may replace one.
    const isLost = credentials.addressTaken.peek() || (!known.connection.online && TOKEN.test(code));
    const stillPaired = credentials.token.peek() && !isLost;
    if (stillPaired || known.address.href !== address.href) throw alreadyPaired(known, address);
  }
  if (isTaken(name, known)) throw new Error(`Another computer is called “${name}”.`);
  const { token, deviceId } = await obtainToken(address, code);
  try {
    const facts = await identify(address, token);
    const twin = computers.all.value.find(
      (other) => other !== known && isSameComputer(other.profile.facts.value, facts),
    );
    if (twin) throw alreadyPaired(twin, address);
    const notify = !known && computers.paired.value.some(({ push }) => push.subscribed.value);
    const computer = place(address, facts);
    computer.profile.remember(facts);
    if (name || computer !== known) rename(computer, name);
    if (notify) computer.push.enableOnceConnected();
    computer.connection.credentials.keep(token, keyToCheck(address, facts));
  } catch (error) {
    if (deviceId) void revoke(address, token, deviceId); // a token that was typed may be in use elsewhere
    throw error;
  }
}

/** How to revoke this device at the computer itself. */
export function revokeCommand({ profile }: Computer): string {
  return `bridge devices revoke ${profile.facts.value.deviceId ?? "ID"}`;
}

/** Forgets a computer at once. Fails if the computer did not revoke this device too. */
export async function unpair(computer: Computer): Promise<void> {
  const { credentials } = computer.connection;
  const token = credentials.token.peek();
  const failure = `“${computer.profile.name.value}” is unpaired, but still lists this device. Run \`${revokeCommand(computer)}\` there.`;
  computers.remove(computer);
  if (token && !((await credentials.maySendToken()) && (await revoke(computer.address, token))))
    throw new Error(failure);
}
