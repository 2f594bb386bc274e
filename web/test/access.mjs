import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import {
  button,
  gone,
  idle,
  phoneScenario,
  review,
  scenario,
  send,
  setAccess,
  shows,
  startSession,
  transcript,
} from "./world.mjs";

const picker = (page, name) => page.locator(".picker", { has: page.getByLabel(name, { exact: true }) });

scenario("a refused call says what was refused, and its button allows it", async (page) => {
  const outside = `${process.env.WEB_HOME}/elsewhere.txt`;
  await writeFile(outside, "before\n");
  const notes = transcript(page).getByRole("note");
  await startSession(page);
  await send(page, "Read it");
  await notes.getByText(`Not allowed to read ${outside}`).waitFor();
  await idle(page);
  await send(page, "Save it");
  await notes.getByText(`Not allowed to write ${outside}`).waitFor();
  await idle(page);
  await review(page, "refused");

  await button(page, "Switch to Workspace access").click();
  await notes.first().getByText("Allowed now").waitFor();
  assert.equal(await picker(page, "Access").locator("span").innerText(), "Workspace");

  await button(page, "Switch to Full access…").click();
  await review(page, "confirm-full");
  await button(page, "Keep the sandbox").click();
  await button(page, "Switch to Full access…").click();
  assert.equal(await picker(page, "Access").locator("span").innerText(), "Workspace");
  await button(page, "Give full access").click();
  await notes.last().getByText("Allowed now").waitFor();
  assert.equal(await notes.getByRole("button").count(), 0, "the older offer would now narrow the access");
  assert.equal(await picker(page, "Network").locator("span").innerText(), "Network on");
  assert.ok(await page.getByLabel("Network", { exact: true }).isDisabled());

  assert.equal(await readFile(outside, "utf8"), "before\n");
  await send(page, "Save it");
  await transcript(page).getByText("I tried.").nth(1).waitFor();
  assert.equal(await readFile(outside, "utf8"), "saved\n");
  await review(page, "allowed");
});

phoneScenario(
  "a setting that the running turn does not have, and background work, show and can be stopped",
  async (page) => {
    const kept = page.getByRole("region", { name: "Settings not yet in force" });
    const background = page.getByRole("region", { name: "Background work" });
    await startSession(page);
    await setAccess(page, "full", "Full");
    await send(page, "Sleep");
    await shows(page, "sleep 600");
    await setAccess(page, "read-only", "Full → Read only");
    await page.reload();
    await kept.getByText("The running turn keeps Full access and Network on until it ends.").waitFor();
    assert.equal(await background.count(), 0);
    await review(page, "not-in-force");
    await button(kept, "Stop the turn").click();
    await gone(kept);
    await idle(page);
    assert.equal(await picker(page, "Access").locator("span").innerText(), "Read only");

    await send(page, "Serve");
    await background.getByText("sleep 601").waitFor();
    await page.reload();
    await page.getByRole("button", { name: "sleep 601 In the background" }).waitFor();
    assert.equal(await page.locator("main :is(.spin, .busy)").count(), 0);
    await review(page, "background");
    await button(background, "Stop sleep 601").click();
    await gone(background);

    await send(page, "Serve");
    await background.waitFor();
    await send(page, "Sleep");
    await background.getByText("Stop ends this too").waitFor();
    await transcript(page).getByText("sleep 600").nth(1).waitFor();
    assert.deepEqual(await background.getByRole("listitem").allInnerTexts(), ["sleep 601"]);
    await button(page, "Stop").click();
    await gone(background);
  },
);
