import { type Stop, stopAll } from "../browser/events.ts";
import type { Store } from "../browser/storage.ts";
import { computerId } from "../net/address.ts";
import { Connection } from "../net/connection.ts";
import { Credentials } from "../net/credentials.ts";
import { Cache } from "./cache.ts";
import { Outbox } from "./outbox.ts";
import { reportPresence } from "./presence.ts";
import { Previews } from "./previews.ts";
import { Profile } from "./profile.ts";
import { Push } from "./push.ts";
import { Roster } from "./roster.ts";
import { routeAt } from "./route.ts";
import { reportSeen } from "./seen.ts";

/** All that the page knows of one computer that runs Bridge. */
export class Computer {
  /** What a route calls it. */
  readonly id: string;
  readonly address: URL;
  readonly store: Store;
  readonly connection: Connection;
  readonly cache: Cache;
  readonly previews: Previews;
  readonly roster: Roster;
  readonly outbox: Outbox;
  readonly profile: Profile;
  readonly push: Push;

  /** `address` is that of the computer's own page. `store` must be this computer's alone, since it holds the token. */
  constructor(address: URL, store: Store) {
    this.id = computerId(address);
    this.address = address;
    this.store = store;
    this.connection = new Connection(new Credentials(address, store));
    this.cache = new Cache(store.prefix, this.connection.credentials);
    this.previews = new Previews(this.connection, this.cache);
    this.roster = new Roster(this.connection, this.cache);
    this.outbox = new Outbox(this.connection, store);
    this.profile = new Profile(this.connection, store);
    this.push = new Push(this.connection, store, this.profile.name);
  }

  /** Connects, and keeps everything current. */
  start(): Stop {
    return stopAll(
      this.cache.start(),
      this.previews.start(),
      this.roster.watch(),
      reportPresence(this.connection),
      reportSeen(this.connection, this.roster),
      this.profile.watch(),
      this.push.keepSubscribed(),
      this.connection.whenOnline(() => {
        this.outbox.read();
        if (!routeAt(this.address).session) this.outbox.flush(); // an open session flushes once it has caught up
      }),
      this.connection.start(),
    );
  }
}
