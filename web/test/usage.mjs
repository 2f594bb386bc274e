import assert from "node:assert/strict";
import { button, gone, idle, phoneScenario, review, send, shows, sidebar, startSession } from "./world.mjs";

phoneScenario("one background task is stopped, a limit offers to go on, and usage is shown", async (page) => {
  const background = page.getByRole("region", { name: "Background work" });
  const limit = page.getByRole("region", { name: "Usage limit" });
  await startSession(page);
  await send(page, "Serve");
  await background.getByText("sleep 601").waitFor();
  await send(page, "Watch");
  await background.getByText("sleep 602").waitFor();
  await idle(page);
  await review(page, "tasks");
  await button(background, "Stop sleep 601").click();
  await gone(background.getByText("sleep 601"));
  assert.deepEqual(await background.getByRole("listitem").allInnerTexts(), ["sleep 602"]);

  await send(page, "Use it up");
  await button(limit, "Go on then").click();
  await limit.getByText("Goes on by itself").waitFor();
  await page.reload();
  await limit.getByText("Goes on by itself").waitFor();
  await review(page, "limit");
  await button(limit, "Call off").click();
  await shows(page, "no longer goes on by itself");
  await button(background, "Stop sleep 602").click();
  await gone(background);
  await send(page, "Never mind");
  await gone(limit);
  await idle(page);

  await button(await sidebar(page), "Usage").click();
  const sheet = page.getByRole("dialog", { name: "Usage" });
  await sheet.getByRole("listitem").filter({ hasText: "Codex · 5-hour" }).getByText("0% left").waitFor();
  const cells = sheet.getByRole("table", { name: "This session" }).getByRole("cell");
  await cells.first().waitFor();
  assert.deepEqual(await cells.allInnerTexts(), ["500", "0", "50", "–"]);
  await review(page, "usage");
});
