import assert from "node:assert/strict";
import {
  button,
  errand,
  gone,
  phone,
  review,
  scenario,
  send,
  sessionId,
  shows,
  sidebar,
  startSession,
  transcript,
} from "./world.mjs";

scenario("a session is started in a folder, renamed, tagged and deleted", async (page) => {
  const missing = page.getByRole("list", { name: "Not set up" });
  await missing.getByText("Gemini", { exact: true }).click();
  await missing.getByText("@google/gemini-cli").waitFor();
  await review(page, "new");
  await page.getByRole("button", { name: /Change/ }).click();
  await button(page, "shop").click();
  await button(page, "src").waitFor();
  await review(page, "folders");
  await button(page, "Use this folder").click();
  await startSession(page);
  await page.getByText("The agent works in shop.").waitFor();

  await button(page, "Session details").click();
  await page.getByLabel("Title").fill("Checkout redesign");
  await page.getByLabel("Tags").fill("ui, #urgent,");
  await button(page, "Save").click();
  const row = (await sidebar(page)).getByRole("link", { name: /Checkout redesign.*#ui.*#urgent/ });
  await row.hover();
  await review(page, "sidebar");
  await button(page, "Details of Checkout redesign").click();
  await button(page, "Delete").click();
  await button(page, "Delete for good").click();
  await gone(row);
  assert.doesNotMatch(await errand("sessions", "--json"), /Checkout redesign/);
});

scenario("search jumps far back in a long session, and a reader who scrolls is left alone", async (page) => {
  await startSession(page, "fake");
  await send(page, "calls 3000 steps");
  await shows(page, "2999steps");
  await page.reload();
  await shows(page, "2999steps");
  const nav = await sidebar(page);
  await nav.getByRole("searchbox").fill("1234steps");
  await nav.locator("mark").waitFor();
  await review(page, "search");
  if (phone) await nav.getByRole("link", { name: /1234steps/ }).click();
  else for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await button(page, "Jump to the latest").waitFor();
  const visible = (text) =>
    page.waitForFunction((wanted) => {
      const row = [...document.querySelectorAll(".row")].find((each) => each.textContent.startsWith(wanted));
      const top = row?.getBoundingClientRect().top;
      return top > 0 && top < innerHeight;
    }, text);
  await visible("1234steps");

  await errand("ask", "--session", sessionId(page), "chunks 3 fresh");
  await visible("1234steps");

  for (const [edge, wanted] of [
    [0, "100steps"],
    [1e9, "2fresh"],
  ]) {
    await page.waitForFunction(
      ([top, text]) => {
        const box = document.querySelector(".scroller");
        box.scrollTop = top;
        return new RegExp(`(^|\\D)${text}`).test(box.textContent);
      },
      [edge, wanted],
    );
    const titles = await transcript(page).locator(".tool-call .title").allTextContents();
    assert.ok(titles.length <= 800, `${titles.length} rows`);
    assert.deepEqual(
      titles,
      titles.map((_, i) => `${Number.parseInt(titles[0], 10) + i}steps`),
    );
  }
});
