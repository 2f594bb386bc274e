import assert from "node:assert/strict";
import {
  base,
  button,
  errand,
  idle,
  newCode,
  phone,
  phoneScenario,
  review,
  scenario,
  send,
  sessionId,
  setAccess,
  shows,
  sidebar,
  startSession,
  transcript,
} from "./world.mjs";

/** Waits until a text is marked, on screen, and neither scrolled out of its box nor covered. */
const marked = (page, text) =>
  page.waitForFunction((wanted) => {
    const [range] = CSS.highlights.get("match") ?? [];
    if (range?.toString() !== wanted) return false;
    const { x, y, width, height } = range.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2)?.contains(range.startContainer);
  }, text);

scenario("search groups its hits, opens each at its match, and is still there after going back", async (page) => {
  const device = phone ? "phone" : "desktop";
  await startSession(page);
  await send(page, "Walk the orchard");
  await shows(page, "is ripe");
  await idle(page);
  const surveyed = sessionId(page);
  await page.goto(base);
  await startSession(page, "fake");
  await send(page, `calls 150 .quince.${device}`);
  await shows(page, "149.quince");

  const nav = await sidebar(page);
  const box = nav.getByRole("searchbox");
  const [noisy, survey] = [/^calls 150/, "Walk the orchard"].map((name) => nav.getByRole("list", { name }));
  await box.fill("quin");
  await survey.locator("mark", { hasText: "quince" }).waitFor();
  assert.equal(await noisy.getByRole("link").count(), 2);
  await review(page, "search-groups");
  await button(noisy, "More in this session").click();
  await noisy.getByText("These are the latest.").waitFor();

  await survey.getByRole("link").click();
  await marked(page, "quince");
  assert.equal(sessionId(page), surveyed);
  await review(page, "search-answer");
  await page.goBack();
  assert.equal(await box.inputValue(), "quin");

  await box.fill("705500");
  await survey.getByRole("link", { name: /705500/ }).click();
  await marked(page, "705500");
  await review(page, "search-output");
  await page.goBack(); // out of the inspector
  await page.goBack();

  await box.fill("orchard walk");
  await survey.locator("mark", { hasText: "Walk" }).first().click();
  await marked(page, "Walk");
});

phoneScenario("the transcript names another device for what it did, and this one for nothing", async (page) => {
  await startSession(page);
  await send(page, "Hello");
  await shows(page, "OK.");
  const id = sessionId(page);

  const context = await page.context().browser().newContext({ userAgent: "Firefox on Android" });
  try {
    const other = await context.newPage();
    await other.goto(`${base}#pair=${await newCode()}`);
    await button(other, "Start session").waitFor();
    await other.goto(`${base}#session=${id}`);
    await other.getByRole("textbox", { name: "Message" }).fill("Publish");
    await button(other, "Send").click();
    await button(other.getByRole("region", { name: "Approval" }), "Allow").click();
    await shows(other, "It is published.");
    await idle(other);
    await setAccess(other, "read-only", "Read");
    await send(page, "Count");
    await shows(other, "One two three.");
    await button(other, "Stop").click();
    await shows(page, /^By Firefox/);
  } finally {
    await context.close();
    await errand("proceed");
  }
  assert.deepEqual(
    await transcript(page).locator(".who").allTextContents(),
    ["Sent by", "Answered by", "Set by", "By"].map((did) => `${did} Firefox on Android`),
  );
  await review(page, "who");
});
