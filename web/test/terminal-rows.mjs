import assert from "node:assert/strict";
import { button, errand, gone, review, scenario, sidebar } from "./world.mjs";

scenario("terminals' rows tell them apart, follow them, take a name, and go when they are closed", async (page) => {
  const run = async (...args) => (await errand("run", "-d", ...args)).trim();
  const row = (id) => page.locator(".place", { has: page.locator(`a[href*="${id}"]`) });
  const long = "watch the tests of the payment service, shard";
  const shell = await run("dash");
  const twin = await run("dash");
  const shard = await run("--title", `${long} seven`, "cat");
  const agent = await run("sh", "-c", String.raw`cd /usr/share; printf '\033]0;⠋ Fix the parser\a'; read _`);
  const failed = await run("--title", "Build", "sh", "-c", "exit 3");
  const passed = await run("true");
  await sidebar(page);
  await row(shell).getByText("dash", { exact: true }).waitFor();
  await row(twin).getByText("dash (2)").waitFor();
  await row(agent)
    .locator("a", { hasText: /^Fix the parser.*Runningshare$/ })
    .waitFor();
  const exited = page.getByRole("list", { name: "Exited terminals" });
  await exited.locator("a", { hasText: /^BuildExited \(3\)/ }).waitFor();
  await exited.locator("a", { hasText: /^trueExited \(0\)/ }).waitFor();
  const [end, link] = [
    await row(shard).getByText("shard seven").boundingBox(),
    await row(shard).locator("a").boundingBox(),
  ];
  assert.ok(end.x + end.width <= link.x + link.width, "the end of a long name shows");
  await review(page, "terminal-rows");

  for (const [typed, shown] of [
    ["<b>API</b>", "<b>API</b>"],
    ["", "dash (2)"],
  ]) {
    await row(twin).getByRole("button").press("Enter");
    await page.getByRole("textbox", { name: "Name" }).fill(typed);
    await button(page, "Save").click();
    await row(twin).getByText(shown).waitFor();
  }

  await button(page, "Dismiss all exited terminals").click();
  await Promise.all([gone(row(failed)), gone(row(passed))]);
  for (const id of [shell, twin, shard, agent]) {
    await errand("close", id);
    await gone(row(id));
  }
});
