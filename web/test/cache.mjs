// What the page keeps between visits.
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { goBackTo, sheet } from "./store.mjs";
import { inStore, until } from "./stored.mjs";
import {
  base,
  button,
  desktopScenario,
  errand,
  idle,
  newCode,
  phone,
  phoneScenario,
  relay,
  review,
  scenario,
  send,
  sessionId,
  shows,
  sidebar,
  startSession,
  transcript,
} from "./world.mjs";

const messages = (page) => page.locator(".bubble, .agent .prose").allInnerTexts();
const caughtUp = (page) => page.locator(".composer select:enabled").first().waitFor();
const offline = (page) => page.getByText("Bridge is out of reach").waitFor();
const newSession = async (prompt) => JSON.parse(await errand("ask", "--json", "--mode", "fake", prompt)).sessionId;
const open = (page, id) => page.goto(`${base}#session=${id}`);

async function comeBack(page) {
  relay.mend();
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
}

const saved = (page, id) => inStore(page, "sessions", "get", id);
const untilSaved = (page, id, text) => until(async () => JSON.stringify((await saved(page, id)) ?? "").includes(text));

/** Over plain HTTP the page itself needs the network, so there only the socket is kept from it. */
async function reloadWithoutBridge(page) {
  if (!phone) await page.evaluate(() => navigator.serviceWorker.ready);
  relay.stall(phone ? /^GET \/acp/ : /^/);
  await page.reload();
}

async function pair(page) {
  await page.goto(`${base}#pair=${await newCode()}`);
  await button(page, "Start session").waitFor();
}

scenario(
  "the first reload without Bridge shows what was last known, as past, until a revocation clears it",
  async (page) => {
    const unopened = await newSession("Never opened here");
    await pair(page);
    await startSession(page, "fake");
    const id = sessionId(page);
    await send(page, "Kept words");
    await page.locator(".agent").waitFor();
    await idle(page);
    const content = { type: "image", mimeType: "image/png", data: await readFile("public/icon.png", "base64") };
    await writeFile(
      `${process.env.WEB_HOME}/icon.jsonl`,
      JSON.stringify({ sessionUpdate: "agent_message_chunk", content }),
    );
    await send(page, `file ${process.env.WEB_HOME}/icon.jsonl`);
    await transcript(page).getByAltText("Attachment").waitFor();
    await idle(page);
    await send(page, "approvals 1");
    const approval = page.getByRole("region", { name: "Approval" });
    await approval.waitFor();
    await untilSaved(page, id, '"state":"open"');
    await until(async () =>
      (await inStore(page, "list", "get", "items"))?.some((item) => item.id === id && item.attention === "waiting"),
    );
    await until(() => inStore(page, "previews", "count"));
    const before = await messages(page);

    await reloadWithoutBridge(page);
    await shows(page, "As it was at");
    await shows(page, "Was waiting");
    await transcript(page).getByAltText("Attachment").waitFor();
    assert.deepEqual(await messages(page), before);
    assert.equal(await approval.or(button(page, "Stop")).or(page.locator(".who")).count(), 0);
    assert.doesNotMatch(await page.title(), /^\(/);
    await offline(page);
    await review(page, "last-known");
    const list = await sidebar(page);
    await list.locator("[aria-current=page]", { hasText: "Was waiting" }).waitFor();
    assert.doesNotMatch(await list.innerText(), /Waiting for you|Needs you|Working/);
    await review(page, "last-known-list");
    await list.getByRole("link", { name: "Never opened here" }).first().click();
    await page.getByText("This browser has no copy of this session.").waitFor();
    await review(page, "never-opened");
    assert.equal(sessionId(page), unopened);

    await open(page, id);
    const row = await transcript(page).locator(".user").first().elementHandle();
    await comeBack(page);
    await approval.waitFor();
    await shows(page, "Needs approval");
    assert.ok(await row.evaluate(({ isConnected }) => isConnected), "catching up keeps the rows");
    assert.deepEqual(await messages(page), before);

    const { deviceId } = await saved(page, id);
    await errand("delete", id);
    await until(async () => (await inStore(page, "previews", "count")) === 0);
    await open(page, unopened);
    await untilSaved(page, unopened, "Never opened here");
    await page.goto("about:blank");
    await errand("devices", "revoke", deviceId);
    await open(page, unopened);
    await page.getByText("This device's access was revoked.").waitFor();
    await until(async () => (await page.evaluate(() => indexedDB.databases())).length === 0);
  },
  { stranger: true },
);

desktopScenario("a kept session catches up from its cursor, whatever has become of its log", async (page) => {
  const id = await newSession("First words");
  const received = [];
  page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => payload.includes('"session/update"') && received.push(payload)),
  );
  /** Changes the record while no page runs, and opens the session. */
  const reopen = async (change = () => {}) => {
    await page.goto(`${base}healthz`);
    const record = await saved(page, id);
    change(record);
    await inStore(page, "sessions", "put", record, id);
    received.length = 0;
    await open(page, id);
    await caughtUp(page);
    await untilSaved(page, id, "entries");
  };
  await open(page, id);
  await untilSaved(page, id, "First words");
  const first = await messages(page);

  await page.goto("about:blank");
  await errand("ask", "--session", id, "Second words");
  await reopen();
  const both = [...first, ...first.map((text) => text.replace("First", "Second"))];
  assert.deepEqual(await messages(page), both);
  assert.ok(received.length > 0 && !received.join().includes("First words"), "only what is new is sent");

  const lost = { sessionUpdate: "agent_message_chunk", messageId: "lost", content: { type: "text", text: "Lost" } };
  await reopen(({ entries }) => Object.assign(entries.at(-1), { at: 1, update: lost })); // a log that grew again
  assert.deepEqual(await messages(page), both);
  await reopen(({ entries }) => entries.push({ first: entries.at(-1).last + 1, last: 9_999, at: 1, update: lost }));
  assert.deepEqual(await messages(page), both);

  // With its record from before, the page is one that was away while another device did this.
  const takenBack = () => transcript(page).locator(".user.taken-back .plain").allInnerTexts();
  const missing = async (action, notice) => {
    let before;
    await reopen((record) => (before = record));
    await action();
    await shows(page, notice);
    await reopen((record) => Object.assign(record, before));
    await shows(page, notice);
    assert.deepEqual(await messages(page), both);
    assert.ok(received.length > 0 && !received.join().includes("First words"), "only what is new is sent");
  };
  await missing(async () => {
    await goBackTo(page, "Second words");
    await button(sheet(page), "Rewind").click();
  }, "Taken back");
  assert.deepEqual(await takenBack(), ["Second words"]);
  await missing(async () => {
    await button(transcript(page), "Undo").click();
    await button(sheet(page), "Undo").click();
  }, "Rewind undone");
  assert.deepEqual(await takenBack(), []);

  await page.goto("about:blank");
  await errand("ask", "--session", id, "calls 3000 steps");
  await reopen();
  await shows(page, "2999steps");
  assert.equal(received.length, 200, "one that is far behind skips to the end");

  await untilSaved(page, id, "2999steps");
  await page.addInitScript(() => {
    requestAnimationFrame(function check() {
      const box = document.querySelector(".scroller");
      const rows = box?.querySelectorAll(".row").length;
      if (rows) window.firstFrame = { rows, full: box.scrollTop > 0 };
      else requestAnimationFrame(check);
    });
  });
  await reopen();
  await page.waitForFunction(() => document.querySelectorAll(".row").length > 150);
  const { rows, full } = await page.evaluate(() => window.firstFrame);
  assert.ok(full && rows < 50, `the first frame needs a screenful and no more, but has ${rows} rows`);

  for (let at = 0; at < 40; at++) await inStore(page, "sessions", "put", { at }, `old ${at}`);
  await errand("ask", "--session", id, "Once more");
  await until(async () => (await inStore(page, "sessions", "count")) <= 30);
  await untilSaved(page, id, "Once more");

  const other = await page.context().newPage();
  await open(other, id);
  await shows(other, "2999steps");
  await errand("delete", id);
  for (const tab of [page, other]) await tab.getByText("This session was deleted.").waitFor();
  await until(async () => !(await saved(page, id)));
  for (const tab of [page, other]) await tab.goto(`${base}healthz`);
  assert.equal(await saved(page, id), undefined, "a tab that closes does not bring it back");
});

phoneScenario(
  "storage of another format, or that is full or refused, is done without",
  async (page) => {
    const id = await newSession("Shown anyway");
    await pair(page);
    const faults = {
      // The page's own format is the lowest there is, so here it asks for the next one.
      older: () => {
        const { open } = IDBFactory.prototype;
        IDBFactory.prototype.open = function (name, version) {
          return open.call(this, name, version && version + 1);
        };
      },
      newer: () => {},
      full: () => {
        indexedDB.deleteDatabase("bridge:/:");
        IDBObjectStore.prototype.put = () => {
          throw new DOMException("full", "QuotaExceededError");
        };
      },
      silent: () => {
        IDBFactory.prototype.open = () =>
          Object.create(IDBOpenDBRequest.prototype, { addEventListener: { value() {} } });
      },
      refused: () => Object.defineProperty(window, "indexedDB", { value: undefined }),
    };
    await page.goto(`${base}healthz`);
    await inStore(page, "sessions", "put", { at: 1, entries: "of another shape" }, id);
    for (const [name, fault] of Object.entries(faults)) {
      const tab = await page.context().newPage();
      const errors = [];
      tab.on("pageerror", (error) => errors.push(`${name}: ${error}`));
      await tab.addInitScript(fault);
      await open(tab, id);
      await shows(tab, "Shown anyway");
      await caughtUp(tab);
      await tab.evaluate(() => dispatchEvent(new Event("pagehide")));
      if (name === "older") await untilSaved(tab, id, "Shown anyway");
      await tab.close();
      assert.deepEqual(errors, []);
    }
  },
  { stranger: true },
);
