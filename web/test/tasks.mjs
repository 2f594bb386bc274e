// A day's work from a phone, from start to finish, with the real Codex and Claude Code.
import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { directory } from "./repository.mjs";
import { ask, CART, chooseStore, goBackTo, sheet, startInWorktree } from "./store.mjs";
import { button, errand, field, gone, idle, phoneScenario, send, shows, sidebar, transcript } from "./world.mjs";

const changes = (page) => page.getByRole("dialog", { name: "Changes" });
const outcome = (page, words) => changes(page).getByRole("status").getByText(words).waitFor();
const open = async (page, name) => (await sidebar(page)).getByRole("link", { name }).click();

async function commitMergeAndPush(page, message) {
  await button(page, "Changes").click();
  await button(changes(page), "Commit…").click();
  await changes(page).getByRole("textbox", { name: "Commit message" }).fill(message);
  await button(changes(page), "Commit").click();
  await outcome(page, /^Committed/);
  await button(changes(page), "Merge…").click();
  await button(changes(page), "Merge").click();
  await outcome(page, /^Merged/);
  await button(changes(page), "Push main").click();
  await outcome(page, /^Pushed/);
  await button(changes(page), "Close").click();
}

async function twoTasks(page) {
  const store = await chooseStore(page, "tasks");
  const origin = directory(join(process.env.WEB_HOME, "origin.git"));
  mkdirSync(origin.dir);
  origin.git("init", "--bare", "--initial-branch=main");
  store.git("remote", "add", "origin", origin.dir);
  store.git("push", "--set-upstream", "origin", "main");
  store.write("store/price.ts", "// half done, at the desk\n");

  const coupons = await startInWorktree(page, "codex-live");
  await send(page, "Add coupons today, and answer when I say");
  await shows(page, "Completed");

  // Codex is still in its turn while Claude Code takes two, and loses one.
  await open(page, /^New session$/);
  const guide = await startInWorktree(page, "claude");
  await ask(page, "Write the guide", "The guide is written.");
  await ask(page, "Start over", "The cart is gone.");
  assert.ok(!existsSync(join(guide.dir, "store/cart.ts")));
  await goBackTo(page, "Start over");
  await sheet(page).getByText("2 files will change").waitFor();
  await button(sheet(page), "Rewind").click();
  await gone(sheet(page));
  assert.equal(await field(page).inputValue(), "Start over");
  assert.equal(guide.git("status", "--short"), "?? GUIDE.md");
  await ask(page, "Is the guide all?", "OK.");
  const sent = await errand("sent", "Is the guide all?");
  assert.match(sent, /The guide is written/);
  assert.doesNotMatch(sent, /Start over|The cart is gone/);

  await open(page, /Add coupons today.*on branch/);
  await button(page, "Stop").waitFor();
  await errand("proceed");
  await transcript(page)
    .getByRole("link", { name: /^added coupons\.ts/ })
    .click();
  await button(changes(page), "Comment on line 1").click();
  await changes(page).getByRole("textbox", { name: "Comment" }).fill("Call it SPRING");
  await button(changes(page), "Add comment").click();
  await button(changes(page), "Send 1 comment").click();
  await shows(page, "The coupon is SPRING now.");
  await idle(page);
  assert.match(await errand("sent", "Call it SPRING"), /store\/coupons\.ts:1/);
  assert.equal(coupons.git("status", "--short"), "M store/cart.ts\n?? store/coupons.ts");

  await commitMergeAndPush(page, "Add coupons");
  await open(page, /Write the guide/);
  await shows(page, "Taken back");
  await commitMergeAndPush(page, "Write the guide");

  assert.equal(origin.git("rev-parse", "main"), store.git("rev-parse", "main"));
  assert.equal(
    origin.git("diff", "--name-status", store.git("rev-list", "--max-parents=0", "main"), "main"),
    "A\tGUIDE.md\nM\tstore/cart.ts\nA\tstore/coupons.ts",
  );
  assert.match(origin.git("show", "main:store/coupons.ts"), /SPRING/);
  assert.ok(origin.git("show", "main:store/cart.ts").startsWith(CART));
  assert.equal(store.git("status", "--short"), "M store/price.ts");
  assert.equal(store.read("store/price.ts"), "// half done, at the desk\n");

  // Merged work needs no force.
  await button(page, "Session details").click();
  await button(page, "Remove…").click();
  await button(page, "Remove").click();
  await gone(sheet(page));
  await page.getByTitle("Its worktree was removed").waitFor();
  assert.ok(!existsSync(guide.dir));
}

phoneScenario("two parallel tasks reach a merged and pushed branch, through a comment and a rewind", twoTasks);
