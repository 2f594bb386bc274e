import assert from "node:assert/strict";
import {
  base,
  button,
  desktopScenario,
  errand,
  field,
  gone,
  idle,
  newCode,
  relay,
  review,
  send,
  sessionId,
  shows,
  startSession,
} from "./world.mjs";

const offline = (page) => page.getByText("Bridge is out of reach");
const messages = (page) => page.locator(".bubble, .agent .prose").allInnerTexts();
const foreground = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

desktopScenario("a connection that drops mid-stream or dies silently loses and repeats nothing", async (page) => {
  await startSession(page);
  await send(page, "Count to six");
  await shows(page, "One two three.");
  relay.cut();
  await offline(page).waitFor();
  await errand("proceed");
  await send(page, "Written offline");
  await shows(page, "Will be sent when Bridge is back");
  assert.ok(await button(page, "Stop").isDisabled());
  await review(page, "offline");
  const probe = () => page.waitForEvent("requestfailed", (request) => request.url().endsWith("/healthz"));
  const asked = [];
  await probe();
  page.on("request", (request) => asked.push(new URL(request.url()).pathname));
  await probe();
  assert.ok(!asked.includes("/token"), "a computer that does not answer is asked nothing more");
  relay.mend();
  await foreground(page);
  await shows(page, "OK.");
  await idle(page);

  relay.deafen();
  await send(page, "Taken, but never confirmed");
  await foreground(page);
  await gone(page.locator(".unsent"));
  await page.locator(".agent").nth(3).waitFor();
  await idle(page);
  const expected = [
    "Count to six",
    "One two three.",
    "Four five six.",
    "Written offline",
    "OK.",
    "Taken, but never confirmed",
    "OK.",
  ];
  assert.deepEqual(await messages(page), expected);
  await page.reload();
  await shows(page, "never confirmed");
  assert.deepEqual(await messages(page), expected);
});

desktopScenario("after a full stop the turn has ended, and a held prompt can be released", async (page) => {
  await startSession(page);
  await send(page, "Count to six");
  await shows(page, "One two three.");
  await send(page, "Afterwards");
  await button(page, "Drop").waitFor();
  await errand("kill");
  await errand("stop");
  relay.serverUrl = await errand("start");
  await shows(page, "Bridge stopped during this turn.");
  await idle(page);
  await button(page, "Release").click();
  await shows(page, "OK.");
  assert.deepEqual(await messages(page), ["Count to six", "One two three.", "Afterwards", "OK."]);
});

desktopScenario(
  "after a long silence, the next dead connection is noticed as soon as the first",
  async (page) => {
    await page.clock.install(); // for the whole browser, so this test has its own
    await page.goto("about:blank");
    await page.goto(`${base}#pair=${await newCode()}`);
    await button(page, "Start session").waitFor();
    relay.stall(/^/);
    await offline(page).waitFor();
    for (let second = 0; second < 90; second++) await page.clock.runFor(1_000);
    relay.mend();
    await foreground(page);
    await gone(offline(page));

    await page.route("**/healthz", () => {}); // so that it stays out of reach
    relay.deafen();
    await page.clock.runFor(30_000);
    assert.equal(await offline(page).count(), 1);
  },
  { stranger: true },
);

desktopScenario(
  "a proxy that asks for its own login is not taken for a revocation",
  async (page) => {
    await page.goto(`${base}#pair=${await newCode()}`);
    await button(page, "Start session").waitFor();
    await page.route("**/token", (route) => route.fulfill({ status: 401, body: "Log in first" }));
    relay.cut();
    await offline(page).or(page.getByText("access was revoked")).waitFor();
    assert.equal(await offline(page).count(), 1);
    relay.mend();
    await foreground(page);
    await page.getByText("Connected", { exact: true }).waitFor();
  },
  { stranger: true },
);

desktopScenario("a prompt that waited for a session that was deleted meanwhile goes to the next one", async (page) => {
  await startSession(page, "fake");
  relay.cut();
  await offline(page).waitFor();
  await send(page, "Written on the train");
  await shows(page, "Will be sent when Bridge is back");
  await errand("delete", sessionId(page));
  await page.getByRole("link", { name: "New session" }).first().click();
  relay.mend();
  await foreground(page);
  await page.getByText("its session has been deleted").waitFor();
  await startSession(page, "fake");
  assert.equal(await field(page).inputValue(), "Written on the train");
});

desktopScenario(
  "a steer that fails after its session was left and opened again joins the newer draft",
  async (page) => {
    await startSession(page);
    await send(page, "Count to six");
    await shows(page, "One two three.");
    await field(page).fill("My steer");
    relay.deafen();
    await button(page, "Steer").click();
    await page.getByRole("link", { name: "New session" }).first().click();
    await gone(field(page));
    await page.goBack();
    await field(page).fill("Newer text");
    relay.cut();
    await page.getByText("Check whether the agent got this").waitFor();
    assert.deepEqual((await field(page).inputValue()).split("\n\n"), ["My steer", "Newer text"]);
    await errand("proceed");
  },
);
