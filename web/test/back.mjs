import assert from "node:assert/strict";
import { panel, startIn } from "./panel.mjs";
import { repository } from "./repository.mjs";
import {
  base,
  button,
  desktopScenario,
  gone,
  idle,
  phone,
  scenario,
  send,
  sessionId,
  shows,
  sidebar,
  startSession,
  transcript,
} from "./world.mjs";

const dialog = (page, name) => page.getByRole("dialog", { name, exact: true });

/** Waits until the history has exactly this many entries behind the present one. */
const behind = (page, entries) =>
  page.waitForFunction((index) => navigation.currentEntry.index === index && !navigation.transition, entries);

scenario("Back closes what lies over a session, and nothing that closes leaves an entry behind", async (page) => {
  const name = phone ? "back-phone" : "back-desktop";
  repository(name, { "src/a.txt": "a\n" }).write("src/a.txt", "b\n");
  await startIn(page, name);
  await send(page, "Read it");
  await shows(page, "I looked.");
  await idle(page);
  const id = sessionId(page);
  const inSession = async () => {
    await gone(page.locator("dialog, aside"));
    await behind(page, 1);
    assert.equal(page.url(), `${base}#session=${id}`);
  };
  const details = () => button(page, "Session details").click();
  const inspector = () => transcript(page).locator(".tool-call").first().click();
  const changes = () => button(page, "Changes").click();

  for (const open of [details, inspector, changes]) {
    for (const close of [
      () => page.goBack(),
      () => button(page, "Close").click(),
      () => page.keyboard.press("Escape"),
    ]) {
      await open();
      await button(page, "Close").waitFor();
      await behind(page, 2);
      await close();
      await inSession();
    }
  }

  // Forward opens a panel again, which has an address. A sheet has none, and a reload closes it too.
  await page.goForward();
  await button(panel(page), "Commit…").click();
  await behind(page, 3);
  await page.goBack();
  await gone(page.getByLabel("Commit message"));
  await page.getByRole("tab", { name: "Files" }).click();
  await panel(page).getByRole("link", { name: "src" }).click();
  await panel(page)
    .getByRole("link", { name: /a\.txt/ })
    .click();
  await page.reload();
  await button(panel(page), "Close").click();
  await inSession();
  await details();
  await behind(page, 2);
  await page.reload();
  await inSession();
  await page.evaluate(() => new Promise((resolve) => navigation.forward().finished.finally(resolve)));
  await inSession();

  // One sheet over another, and a link in it.
  const under = phone ? 2 : 1;
  await button(await sidebar(page), "Usage").click();
  await behind(page, under + 1);
  await page.goBack();
  await gone(dialog(page, "Usage"));
  await page.getByRole("navigation").getByRole("link", { name: "New session", exact: true }).click();
  await button(page, "Start session").waitFor();
  await behind(page, 2);
  await button(await sidebar(page), "Usage").click();
  await dialog(page, "Usage").locator("a[href*=session]").first().click();
  await gone(page.locator("dialog"));
  await page.waitForURL(/session=/);
  await behind(page, 3);
  await page.goBack();
  await button(page, "Start session").waitFor();
  await page.goBack();
  await inSession();

  // Back does not lead to a session that was deleted from its sheet.
  await details();
  await button(page, "Delete").click();
  await page.getByRole("button", { name: /^Delete/ }).click();
  await page.waitForURL(`${base}#`);
  await behind(page, 1);
});

desktopScenario("a move that comes late does not undo where the person has gone since", async (page) => {
  await startSession(page, "fake");
  await send(page, "Medlar");
  await shows(page, "OK.");
  const id = sessionId(page);

  // Two presses with no frame between them.
  const pressBoth = async (first, second) =>
    page.evaluate(
      async ([first, second]) => {
        first.click();
        await new Promise((rendered) => setTimeout(rendered));
        second.click();
      },
      [await first.elementHandle(), await second.elementHandle()],
    );
  const list = await sidebar(page);
  await list.getByRole("searchbox").fill("Medlar");
  await pressBoth(list.locator('.hits a[href*="seq="]').first(), button(page, "Changes"));
  await transcript(page).locator(".found").waitFor();
  assert.match(page.url(), /changes/);
  await list.getByRole("searchbox").fill("");

  await list.getByRole("link", { name: "New session" }).first().click();
  await pressBoth(button(page, "Start session"), list.getByRole("link", { name: /Medlar/ }));
  await send(page, "Still here");
  await transcript(page).getByText("OK.").nth(1).waitFor();
  assert.equal(sessionId(page), id);
});
