// The main flows, for the browsers other than Chromium. Run by `go test ./e2e -run TestOtherBrowsers`.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { Key } from "selenium-webdriver";
import { repository } from "../repository.mjs";
import { errand, newCode, relay } from "../server.mjs";
import { click, driver, find, flow, gone, inPage, load, press, resize, review, type, until } from "./page.mjs";

const MESSAGE = "[aria-label=Message]";
const project = repository(".", { "notes.txt": "Notes\n" });

const shows = (text) => find("[aria-label=Transcript]", text);
const idle = () => gone("[aria-label=Stop]");
const send = (text) => type(MESSAGE, text, Key.ENTER);
const address = () => inPage(() => location.hash);
const previewLoads = () => until(() => document.querySelector(".bubble img")?.naturalWidth === 512);
const back = () => inPage(() => history.back());
const messages = () =>
  inPage(() => [...document.querySelectorAll(".bubble, .agent .prose")].map((m) => m.innerText.trim()));

flow("a typed code pairs, and a session starts", async () => {
  await resize(390, 844);
  await load("");
  await until(() => innerWidth === 390);
  await type(".pairing-code", await newCode());
  await review("pairing");
  await press("Pair");
  await find("button", "Start session");
  await review("new");
  await press("Start session");
  await find("main", "What shall we work on?");
});

flow("an answer streams, and outlasts a lost connection and a reload", async () => {
  await send("Count to six");
  await shows("One two three.");
  relay.cut();
  await find(".offline");
  await errand("proceed");
  await send("Written offline");
  await review("offline");
  relay.mend();
  await shows("OK.");
  await idle();
  await load();
  await shows("OK.");
  assert.deepEqual(await messages(), ["Count to six", "One two three.", "Four five six.", "Written offline", "OK."]);
});

flow("Enter that ends a composition sends nothing, and an approval is given", async () => {
  await type(MESSAGE, "Publish");
  await inPage(
    (field) => {
      field.dispatchEvent(new CompositionEvent("compositionend", { bubbles: true }));
      field.dispatchEvent(
        new KeyboardEvent("keydown", { key: "Enter", keyCode: 229, bubbles: true, cancelable: true }),
      );
    },
    await find(MESSAGE),
  );
  await send(" the release");
  await find(".approval", "echo published");
  await review("approval");
  await click(".approval .primary:not([aria-disabled=true])");
  await shows("It is published.");
  await idle();
  assert.ok((await messages()).includes("Publish the release"));
});

flow("a picture is sent and enlarged, and Back closes it", async () => {
  await (await inPage(() => document.querySelector("input[type=file]"))).sendKeys(resolve("public/icon.png"));
  await find(".thumbnails img");
  await send("Look at this");
  await shows("I see a picture.");
  await idle();
  await previewLoads();
  await review("picture");
  const session = await address();
  await click(".enlarge");
  await until(() => document.querySelector(".viewer img")?.naturalWidth === 512);
  await review("enlarged");
  await back();
  await gone("dialog");
  assert.equal(await address(), session);
});

/** In the page: whether the worker has the page, and the database has a session with this text. */
async function isStored(text) {
  await navigator.serviceWorker.ready;
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("bridge:/:"));
  const sessions = await result(database.transaction("sessions").objectStore("sessions").getAll());
  database.close();
  return JSON.stringify(sessions).includes(text);
}

flow("the page opens while Bridge is away, with what it last knew", async () => {
  await until(isStored, "I see a picture.");
  relay.cut();
  await load();
  await shows("As it was at");
  await shows("I see a picture.");
  await previewLoads();
  await review("last-known");
  relay.mend();
  await gone("[aria-label=Transcript]", "As it was at");
});

flow("a change is inspected, reviewed and committed", async () => {
  await send("Uploads fail on a slow link");
  await shows("three attempts");
  await idle();
  await review("answer");
  await click(".tool-call", "grep");
  await find(".panel-body", "await send(file)");
  await review("inspector");
  await load(); // which closes it
  await until(() => history.state.layers === 0);

  await press("Changes");
  await click("button.file", "upload.ts");
  await find(".line.added", "attempts: 3");
  await review("changes");
  await press("Commit…");
  await type(".step-form textarea", "Retry uploads");
  await review("commit");
  await click(".step-form [type=submit]");
  await find(".outcome", "Committed");
  assert.equal(project.git("log", "-1", "--format=%s"), "Retry uploads");

  await press("Close");
  await until(() => !location.hash.includes("changes"));
  await back();
  await find("button", "Start session");
});

flow("a search opens its hit, and Back returns to the results", async () => {
  await press("Sessions");
  await find(".place", "Count to six");
  await review("drawer");
  await press("Pair an app or a device");
  await press("Show a code");
  await find("output");
  await review("invite");
  await back();
  await gone("output");
  await type("#search", "five");
  await click(".hits a", "five");
  await until(() => [...(CSS.highlights.get("match") ?? [])].join() === "five");
  await review("hit");
  await back();
  await find("dialog .hits", "five");
  await review("search");
  await back();
  await gone("dialog");
});

flow("a terminal takes keys and shows output", async () => {
  await click(".setup button", "Change");
  await find("dialog button", "shop");
  await review("folders");
  await press("Close");
  await press("Open a terminal");
  await until(() => /[$#]/.test(document.querySelector(".xterm-rows")?.textContent));
  await click(".terminal-frame");
  await driver.actions().sendKeys("expr 1200 + 34", Key.ENTER).perform();
  await find(".xterm-rows", "1234");
  await review("terminal");
});

flow("a wide window has the sidebar and the panel beside the session", async () => {
  await resize(1440, 900);
  await click(".hits a", "five");
  await press("Changes");
  await press("Last turn");
  await click("aside button.file", "upload.ts");
  await find("aside .line.added", "attempts: 3");
  await review("wide");
  await press("Session details");
  await find(".field", "Export");
  await review("details");
  await press("Close");
  await press("Usage");
  await find(".usage", "Tokens and cost");
  await review("usage");
});
