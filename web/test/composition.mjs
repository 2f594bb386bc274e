import assert from "node:assert/strict";
import { panel } from "./panel.mjs";
import { button, desktopScenario, field, startSession } from "./world.mjs";

/** Presses a key as Safari does when it ends a composition. The browser's own action for the key follows. */
async function endComposition(page, key) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
  await devtools.send("Input.insertText", { text: "日本" });
  const text = key === "Enter" ? "\r" : undefined;
  await devtools.send("Input.dispatchKeyEvent", { type: "keyDown", key, windowsVirtualKeyCode: 229, text });
}

desktopScenario("a key that ends a composition neither sends, saves nor closes", async (page) => {
  await startSession(page, "fake");
  await button(page, "Changes").click();
  await panel(page).waitFor();
  await field(page).focus();
  await endComposition(page, "Escape");
  await endComposition(page, "Enter");
  assert.equal((await field(page).inputValue()).trim(), "日本日本");
  assert.ok(await panel(page).isVisible());

  await button(page, "Session details").click();
  await page.getByLabel("Title").fill("");
  await page.evaluate(() => addEventListener("submit", () => Object.assign(window, { submitted: true })));
  await endComposition(page, "Enter");
  assert.equal(await page.evaluate(() => window.submitted), undefined);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "日本", exact: true }).waitFor();
});
