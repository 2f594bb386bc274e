import assert from "node:assert/strict";
import {
  button,
  desktopScenario,
  errand,
  field,
  gone,
  idle,
  phone,
  review,
  scenario,
  send,
  shows,
  sidebar,
  startSession,
} from "./world.mjs";

const approval = (page) => page.getByRole("region", { name: "Approval" });

desktopScenario("an approval shows the command or diff, and vanishes when a second tab answers", async (page) => {
  await startSession(page);
  await send(page, "Publish the release");
  await approval(page).getByText("echo published").waitFor();
  await review(page, "approval");

  const second = await page.context().newPage();
  await second.goto(page.url().replace(/#.*/, ""));
  await (await sidebar(second)).getByRole("list", { name: "Waiting for you" }).getByRole("link").click();
  await button(approval(second), "Allow").click();
  await gone(approval(page));
  await shows(page, "It is published.");
  await second.close();

  await page.getByLabel("Access").selectOption("workspace");
  await page.locator(".picker span", { hasText: "Workspace" }).waitFor();
  await send(page, "Edit notes");
  await approval(page).locator(".added", { hasText: "a new note" }).waitFor();
  await button(approval(page), "Reject").click();
  await shows(page, "Rejected");
});

scenario("prompts queue and can be dropped, and a turn can be steered and cancelled", async (page) => {
  await startSession(page);
  await send(page, "Count to six");
  await shows(page, "One two three.");
  await field(page).fill("Faster, please");
  await button(page, "Steer").click();
  await shows(page, "Faster, please");
  await errand("proceed");
  await idle(page);

  await send(page, "Sleep on it");
  await shows(page, "Running");
  assert.equal(await page.locator(".thought").count(), 0, "the model thought nothing");
  await send(page, "Then run the tests");
  await button(page, "Drop").waitFor();
  await field(page).fill("And lint");
  await review(page, "running");
  await button(page, "Drop").click();
  await shows(page, "Dropped 1 waiting prompt");
  if (phone) await button(page, "Stop").click();
  else await page.keyboard.press("Control+.");
  await shows(page, "Cancelled.");
  await shows(page, "Stopped");
  await idle(page);
});

scenario("slash commands complete, and a draft with images survives a reload", async (page) => {
  await startSession(page);
  await field(page).fill("/");
  await page.getByRole("option", { name: /\/queue/ }).waitFor();
  await review(page, "commands");
  await field(page).fill("/acc");
  await field(page).press("Tab");
  assert.equal(await field(page).inputValue(), "/access ");

  await field(page).fill("Look at this");
  await page.locator("input[type=file]").setInputFiles("public/icon.png");
  await page.getByAltText("Attachment 1").waitFor();
  await field(page).evaluate(async (element) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([await (await fetch("icon.png")).blob()], "pasted.png", { type: "image/png" }));
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  });
  await page.getByAltText("Attachment 2").waitFor();
  await page.reload();
  assert.equal(await field(page).inputValue(), "Look at this");
  await button(page, "Send").click();
  await shows(page, "I see a picture.");
  assert.equal(await page.locator(".bubble img").count(), 2);
});
