import assert from "node:assert/strict";
import { button, field, idle, phoneScenario, review, send, shows, startSession, transcript } from "./world.mjs";

phoneScenario("a plan is made and carried out, and each change of a setting gets a row", async (page) => {
  await startSession(page);
  await field(page).fill("/pact"); // of an agent that has not started
  await field(page).press("Tab");
  assert.equal(await field(page).inputValue(), "/compact ");

  const plan = button(page, "Plan mode");
  await plan.click();
  await page.getByLabel("Effort").selectOption("high");
  await page.locator(".picker span", { hasText: "High" }).waitFor();
  const tops = await page.locator(".options .picker").evaluateAll((all) => all.map((picker) => picker.offsetTop));
  assert.equal(new Set(tops).size, 1, "the options fit in one row");
  assert.equal(await plan.getAttribute("aria-pressed"), "true");
  await page.getByText("What shall we work on?").waitFor();

  await send(page, "Plan the fence");
  await button(page, "Leave plan mode").waitFor();
  await button(page, "Approve the plan").waitFor();
  await review(page, "planning");
  await button(page, "Approve the plan").click();
  await shows(page, "The fence is blue.");
  await idle(page);
  assert.equal(await plan.getAttribute("aria-pressed"), "false");

  await page.getByLabel("Mode", { exact: true }).selectOption("codex");
  await shows(page, "Mode: Codex");
  await page.reload();
  await shows(page, "Mode: Codex");
  const rows = await transcript(page).locator(".settings-mark").allTextContents();
  assert.deepEqual(rows, ["Plan mode: OnEffort: High", "Plan mode: Off", "Mode: Codex"]);
  await review(page, "settings");
});
