// Looks into what the page keeps in IndexedDB.
import assert from "node:assert/strict";

const DATABASE = "bridge:/:";

/** Calls a method of one of the page's object stores. */
export function inStore(page, ...request) {
  return page.evaluate(
    async ([name, store, method, ...args]) => {
      const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      if (!(await indexedDB.databases()).some((database) => database.name === name)) return;
      const database = await result(indexedDB.open(name));
      const answer = result(
        database
          .transaction(store, "readwrite")
          .objectStore(store)
          [method](...args),
      );
      database.close();
      return answer;
    },
    [DATABASE, ...request],
  );
}

/** Storage has no events, so this asks until the answer is right. */
export async function until(holds) {
  for (const deadline = Date.now() + 60_000; !(await holds()); ) assert.ok(Date.now() < deadline, `never: ${holds}`);
}
