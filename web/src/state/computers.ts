import { computed, effect, signal } from "@preact/signals";
import { type Stop, whenStored } from "../browser/events.ts";
import { Store } from "../browser/storage.ts";
import { computerId, HOME } from "../net/address.ts";
import { prefetchViews } from "../net/prefetch.ts";
import { Computer } from "./computer.ts";
import type { RosterItem } from "./roster.ts";
import { report } from "./toast.ts";

/** A session or a terminal, and where it is. */
export type Listed = RosterItem & { computer: Computer };

interface Saved {
  address: string;
  /** It tells a pairing from an earlier one at the same address. */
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

  /** What a sentence calls a computer. */
  nameOf(computer: Computer): string {
    return this.label(computer) ?? "Bridge";
  }

  start(): void {
    if (!this.#saved.get("")) this.#save(HOME);
    this.#open(HOME);
    this.#followSaved();
    whenStored(() => this.#followSaved());
    effect(() => {
      if (this.several && this.home.roster.loaded.value && this.home.connection.online) prefetchViews().catch(() => {}); // the next socket tries again
    });
  }

  add(address: URL): Computer {
    if (!this.#save(address)) throw new Error("The browser has no room to keep another computer.");
    this.#followSaved();
    return this.get(computerId(address)) as Computer;
  }

  /** Clears all that the browser keeps of a computer. The one that served the page stays, unpaired. */
  remove(computer: Computer): void {
    if (computer.id) this.#saved.remove(computer.id);
    else this.#save(HOME);
    computer.connection.credentials.forget(); // while it runs, so that its cache goes too
    computer.store.clear();
    this.#clearTab(computer.address);
    this.#followSaved();
    computer.push.remove().catch(report);
  }

  /** Reports whether there was room. */
  #save(address: URL): boolean {
    return this.#saved.set(computerId(address), { address: address.href, pairedAt: Date.now() } satisfies Saved);
  }

  #open(address: URL): void {
    const computer = new Computer(address, storeOf(address));
    this.#running.value = new Map(this.#running.peek()).set(computer, computer.start());
  }

  #close(computer: Computer): void {
    computer.connection.credentials.token.value = undefined;
    const running = new Map(this.#running.peek());
    running.get(computer)?.();
    running.delete(computer);
    this.#running.value = running;
  }

  /** Drops what this tab alone holds of a computer that was unpaired. */
  #clearTab(address: URL): void {
    storeOf(address).tab.clear();
    this.#saved.tab.remove(computerId(address));
    const computer = this.get(computerId(address));
    if (!computer) return;
    computer.outbox.prompts.value = [];
    computer.profile.read();
    if (computer.id) this.#close(computer);
  }

  /** A tab stores which pairings it knows, so it also learns of an unpairing that came while it was not loaded. */
  #followSaved(): void {
    const saved = this.#saved.all<Saved>("").sort((a, b) => a.pairedAt - b.pairedAt);
    for (const known of this.#saved.tab.all<Saved>("")) {
      const current = saved.find(({ address }) => address === known.address);
      if (current?.pairedAt !== known.pairedAt) this.#clearTab(new URL(known.address));
    }
    for (const pairing of saved) {
      const address = new URL(pairing.address);
      this.#saved.tab.set(computerId(address), pairing);
      if (!this.get(computerId(address))) this.#open(address);
    }
  }
}

export const computers = new Computers();
