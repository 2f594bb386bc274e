import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { type Stop, stopAll, whenStored } from "../browser/events.ts";
import type { Store } from "../browser/storage.ts";
import { shortAddress } from "../net/address.ts";
import { ADVERTISED_METHODS, type ServerFeatures } from "../net/api.gen.ts";
import type { Connection } from "../net/connection.ts";
import { reportUnlessOffline } from "./toast.ts";

/** What a computer has said of itself. An older Bridge gives no host name or device. */
export interface Facts {
  hostName?: string;
  deviceId?: string;
  /** The public key of its notifications, which is the same at each of its addresses. */
  key?: string;
  /** How its Bridge compares with this page, if they differ. */
  version?: "older" | "newer";
}

export function factsOf({ hostName, device, methods = [] }: Partial<ServerFeatures>, key?: string): Facts {
  const older = ADVERTISED_METHODS.some((method) => !methods.includes(method));
  const newer = methods.length > ADVERTISED_METHODS.length;
  return { hostName, deviceId: device?.id, key, version: older ? "older" : newer ? "newer" : undefined };
}

/** The host name counts too, since a backup carries the key to another computer. */
export function isSameComputer(a: Facts, b: Facts): boolean {
  return a.key === b.key && (!a.hostName || !b.hostName || a.hostName === b.hostName);
}

/** A computer's name and what it last said of itself, shared by the tabs. */
export class Profile {
  readonly name: ReadonlySignal<string>;
  readonly #facts = signal<Facts>({});
  readonly facts: ReadonlySignal<Facts> = this.#facts;
  readonly #givenName = signal<string | undefined>(undefined);
  readonly #connection: Connection;
  readonly #store: Store;

  constructor(connection: Connection, store: Store) {
    this.#connection = connection;
    this.#store = store;
    this.read();
    this.name = computed(
      () =>
        this.#givenName.value ||
        this.#facts.value.hostName?.split(".")[0] ||
        shortAddress(connection.credentials.address),
    );
  }

  watch(): Stop {
    return stopAll(
      whenStored(() => this.read()),
      this.#connection.whenOnline(() => this.#ask().catch(reportUnlessOffline)),
    );
  }

  /** With an empty name, it goes by its host name again. */
  rename(name: string): void {
    this.#store.set("name", name);
    this.#givenName.value = name;
  }

  remember(facts: Facts): void {
    this.#store.set("facts", facts);
    this.#facts.value = facts;
  }

  /** Takes up what is stored now. */
  read(): void {
    this.#givenName.value = this.#store.get<string>("name");
    this.#facts.value = this.#store.get<Facts>("facts") ?? {};
  }

  async #ask(): Promise<void> {
    const { key } = await this.#connection.call("_bridge/push/status", {});
    this.remember(factsOf(this.#connection.features, key)); // those have come by now, since answers keep their order
  }
}
