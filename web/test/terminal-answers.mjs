import assert from "node:assert/strict";
import { button, errand, gone, review, scenario, sidebar } from "./world.mjs";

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
