import assert from "node:assert/strict";
import { button, desktopScenario, errand, gone, review, scenario, sidebar } from "./world.mjs";

/** Asks about two commands in the same words, as Codex does. The second is cut short. */
const AGENT = String.raw`stty -echo -icanon
ask() {
  printf '\033[H\033[J  Would you like to run the following command?\n  $ %b\n› 1. Yes, proceed (y)\n' "$1"
  printf '  2. No, and tell Codex what to do differently (esc)\n  Press enter to confirm or esc to cancel\n'
  keys=$keys$(head -c1)
}
ask 'echo "<b>tidy</b>" && rm -r build/cache/a-directory-with-a-long-name'
ask 'make release\n  [… 12 lines]'
exit $keys`;

scenario("a terminal's question is answered from the list, once for a double tap", async (page) => {
  const id = (await errand("run", "-d", "sh", "-c", AGENT)).trim();
  await sidebar(page);
  const question = page.getByRole("region", { name: "Would you like to run the following command?" });
  const yes = button(question, "Yes, proceed (y)");
  await question.getByText('$ echo "<b>tidy</b>" && rm -r build/cache/a-directory-with-a-long-name').waitFor();
  assert.equal(await question.getByRole("link").count(), 0);
  await yes.dblclick();

  await question.getByText("This may not show all that is asked.").waitFor();
  await yes.click({ trial: true });
  await review(page, "terminal-question");
  await question.getByRole("button", { name: /^No/ }).click();
  await gone(question);
  await page.locator(`a[href*="${id}"]`).getByText("Exited (12)").waitFor();
  await errand("close", id);
});

/** Asks to be told of the focus, as every agent does. It ignores that, and exits with the digit that it gets. */
const FOCUS_AGENT = String.raw`stty -echo -icanon
printf '\033[?1004h  Would you like to run the following command?\n  $ make\n› 1. Yes, proceed (y)\n'
printf '  2. No, and tell Codex what to do differently (esc)\n  Press enter to confirm or esc to cancel\n'
while :; do key=$(head -c1); case $key in [0-9]) exit $key; esac; done`;

desktopScenario("a terminal's question is answered from the list while that terminal has the focus", async (page) => {
  const encoded = Buffer.from(FOCUS_AGENT).toString("base64");
  await button(page, "Open a terminal").click();
  await page.locator(".xterm-rows").getByText(/[$#]/).waitFor();
  await page.keyboard.insertText(`clear; exec sh -c "$(echo ${encoded} | base64 -d)"`);
  await page.keyboard.press("Enter");
  await page.locator(".terminal-question").getByRole("button", { name: /^No/ }).click();
  const outcome = page.getByText("Exited with code").or(page.locator(".toast"));
  assert.equal(await outcome.innerText(), "Exited with code 2");
  await button(page, "Dismiss").click();
});
