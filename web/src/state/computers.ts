import { computed, signal } from "@preact/signals";
import { listen, type Stop } from "../browser/events.ts";
import { Store } from "../browser/storage.ts";
import { computerId, HOME } from "../net/address.ts";
import { Computer } from "./computer.ts";
import type { RosterItem } from "./roster.ts";
import { report } from "./toast.ts";

/** A session or a terminal, and where it is. */
export type Listed = RosterItem & { computer: Computer };

interface Saved {
  address: string;
  pairedAt: number;
}

/** The page's path keeps two Bridges behind one proxy apart. */
function storeOf(address: URL): Store {
  return new Store(`bridge${computerId(address) && `@${encodeURIComponent(address.href)}`}:${location.pathname}:`);
}

/** The computer that served the page, and the others that this browser has paired. Its tabs share them. */
class Computers {
  readonly #running = signal<ReadonlyMap<Computer, Stop>>(new Map());
  readonly #saved = new Store(`bridge-computers:${location.pathname}:`);
  /** In the order of their pairing, after the one that served the page. */
  readonly all = computed(() => [...this.#running.value.keys()]);
  /** Those for which this device has a token. */
  readonly paired = computed(() => this.all.value.filter(({ connection }) => connection.credentials.token.value));
  /** Their sessions and terminals, the most recently active first. */
  readonly listed = computed<Listed[]>(() =>
    this.paired.value
      .flatMap((computer) => computer.roster.all.value.map((item) => ({ ...item, computer })))
      .sort((a, b) => b.at - a.at),
  );

  get home(): Computer {
    return this.get("") as Computer;
  }

  get several(): boolean {
    return this.all.value.length > 1;
  }

  get(id: string): Computer | undefined {
    return this.all.value.find((computer) => computer.id === id);
  }

  /** A computer's name, unless it is the only one. */
  label(computer: Computer): string | undefined {
    return this.several ? computer.profile.name.value : undefined;
  }

  start(): void {
    this.#open(HOME);
    this.#followSaved();
    listen(window, "storage", () => this.#followSaved());
  }

  add(address: URL): Computer {
    if (!this.#saved.set(computerId(address), { address: address.href, pairedAt: Date.now() } satisfies Saved))
      throw new Error("The browser has no room to keep another computer.");
    return this.#open(address);
  }

  /** Clears all that the browser keeps of a computer. The one that served the page stays, unpaired. */
  remove(computer: Computer): void {
    this.#saved.remove(computer.id);
    computer.connection.credentials.forget(); // while it runs, so that its cache goes too
    computer.outbox.prompts.value = [];
    computer.store.clear();
    computer.store.tab.clear();
    if (computer.id) this.#close(computer);
    computer.push.remove().catch(report);
  }

  #open(address: URL): Computer {
    const computer = new Computer(address, storeOf(address));
    this.#running.value = new Map(this.#running.peek()).set(computer, computer.start());
    return computer;
  }

  #close(computer: Computer): void {
    const running = new Map(this.#running.peek());
    running.get(computer)?.();
    running.delete(computer);
    this.#running.value = running;
  }

  #followSaved(): void {
    const saved = this.#saved.all<Saved>("").sort((a, b) => a.pairedAt - b.pairedAt);
    for (const computer of this.all.peek()) {
      if (!computer.id || saved.some(({ address }) => address === computer.address.href)) continue;
      computer.connection.credentials.token.value = undefined; // another tab has unpaired it, and cleared the rest
      computer.store.tab.clear();
      this.#close(computer);
    }
    for (const { address } of saved) if (!this.get(computerId(new URL(address)))) this.#open(new URL(address));
  }
}

export const computers = new Computers();
