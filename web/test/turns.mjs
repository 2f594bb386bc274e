import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { chooseFolder } from "./repository.mjs";
import {
  ask,
  CART,
  chooseStore,
  goBackTo,
  setSwitch,
  sheet,
  startInWorktree,
  workplace,
  worktreeSwitch,
} from "./store.mjs";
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
  sessionId,
  shows,
  sidebar,
  startSession,
  transcript,
} from "./world.mjs";

const link = (page, name) => transcript(page).getByRole("link", { name, exact: true });
const panel = (page) => page.locator(":is(aside, dialog):has(.panel-tabs)");

async function closePanel(page) {
  await button(panel(page), "Close").click();
  await gone(panel(page));
}

scenario("a turn lists its files, is rewound with the person's edit, brought back, and forked", async (page) => {
  const store = await chooseStore(page, "rewinds");
  await setSwitch(worktreeSwitch(page), false);
  await startSession(page);
  const original = sessionId(page);
  await ask(page, "Add coupons", "Coupons are in");
  await transcript(page)
    .getByRole("link", { name: /^2 files changed \+2 −0/ })
    .waitFor();
  assert.equal(await transcript(page).getByText("Changed 2 files").count(), 0, "the notice for other clients");
  await review(page, "turn-files");
  await transcript(page)
    .getByRole("link", { name: /^added coupons\.ts/ })
    .click();
  await panel(page).getByText("WELCOME").waitFor();
  await closePanel(page);

  await ask(page, "Start over", "The cart is gone.");
  store.write("store/price.ts", "mine\n");
  store.write(".env", "SHOP=open\n");
  store.write(".gitignore", "");
  await goBackTo(page, "Start over");
  const files = sheet(page).getByRole("list", { name: "Files that will change" }).getByRole("listitem");
  await files.filter({ hasText: "Your edit" }).getByText("price.ts").waitFor();
  assert.equal(await files.count(), 4);
  await sheet(page).getByRole("list", { name: "Files that cannot go back" }).getByText(".env").waitFor();
  await review(page, "rewind");
  await button(sheet(page), "Rewind").click();
  await gone(sheet(page));
  assert.equal(await field(page).inputValue(), "Start over");
  assert.match(store.read("store/cart.ts"), /coupons/);
  assert.equal(store.git("status", "--short"), "M store/cart.ts\n?? store/coupons.ts");

  await page.reload();
  const takenBack = transcript(page).locator(".user.taken-back");
  await takenBack.getByText("Taken back").waitFor();
  assert.match(await takenBack.innerText(), /Start over/);
  await review(page, "rewound");
  await button(transcript(page), "Undo").click();
  await files.getByText("scratch.txt").waitFor();
  await button(sheet(page), "Undo").click();
  await shows(page, "Rewind undone");
  await gone(takenBack);
  await gone(sheet(page));
  assert.equal(store.read("store/price.ts"), "mine\n");
  assert.equal(await field(page).inputValue(), "");
  assert.equal(await button(transcript(page), "Undo").count(), 1, "only the undo can be undone now");

  store.git("commit", "--all", "--message=Keep");
  await send(page, "Count to six");
  await shows(page, "One two three.");
  await goBackTo(page, "Start over");
  await button(sheet(page), "Stop the turn").click();
  await sheet(page).getByText("The agent forgets 2 turns").waitFor();
  await sheet(page).getByText("The branch keeps the 1 commit made since").waitFor();
  await sheet(page).getByRole("tab", { name: "Fork" }).click();
  await sheet(page).locator("input[value=codex-live]:checked").waitFor();
  await review(page, "fork");
  await button(sheet(page), "Fork").click();
  await shows(page, "Forked from");
  assert.notEqual(sessionId(page), original);
  assert.equal(await field(page).inputValue(), "Start over");
  assert.match((await workplace(page)).read("store/cart.ts"), /coupons/, "as it was before that turn");
  await ask(page, "What is left?", "OK.");
  const sent = await errand("sent", "What is left?");
  assert.match(sent, /Add coupons/);
  assert.doesNotMatch(sent, /Start over/);
  await review(page, "forked");

  await goBackTo(page, "Add coupons"); // which the fork has inherited
  await files.getByText("coupons.ts").waitFor();
  await button(sheet(page), "Rewind").click();
  await shows(page, "Rewound to before");
  assert.doesNotMatch((await workplace(page)).read("store/cart.ts"), /coupons/);
});

desktopScenario(
  "outside a repository there is no worktree, and a rewind takes back only the conversation",
  async (page) => {
    await chooseFolder(page, "shop");
    await worktreeSwitch(page).and(page.locator(":disabled")).getByText("git repository").waitFor();
    await startSession(page, "fake");
    await send(page, "chunks 1 hello");
    await transcript(page).locator(".agent").waitFor();
    await idle(page);
    await goBackTo(page, "chunks 1");
    await sheet(page).getByText("The files stay as they are.").waitFor();
    await button(sheet(page), "Rewind").click();
    await shows(page, "Taken back");
    await button(transcript(page), "Undo").click();
    await button(sheet(page), "Undo").click();
    await shows(page, "Rewind undone");
  },
);

/** A fork works in the open session's worktree for a while. Both are told, and deleting the fork leaves the worktree. */
async function shareWithAFork(page) {
  const original = page.url();
  await button(page, "Session details").click();
  await button(page, "Fork…").click();
  await setSwitch(worktreeSwitch(sheet(page)), false);
  await button(sheet(page), "Fork").click();
  await shows(page, "Forked from");
  await transcript(page).locator(".user", { hasText: "Add coupons like" }).locator(".attachment").waitFor();
  await send(page, "Count to six");
  await shows(page, "One two three.");

  await page.goto(original);
  await gone(transcript(page).getByText("One two three."));
  await ask(page, "Write the guide", "The guide is written.");
  const fork = transcript(page)
    .locator(".shared")
    .getByRole("link", { name: /\(fork\)$/ });
  await fork.waitFor();
  await review(page, "shared-folder");

  await fork.click();
  await shows(page, "One two three.");
  await button(page, "Session details").click();
  await button(page, "Delete").click();
  await sheet(page).getByText("The worktree is shared with").waitFor();
  await review(page, "delete-shared");
  await button(page, "Delete from Bridge").click();
  await button(page, "Start session").waitFor();
  await page.goto(original);
  await shows(page, "The guide is written.");
}

scenario("a worktree starts from a base, its files are named and opened, and it goes only by force", async (page) => {
  const store = await chooseStore(page, "worktrees");
  store.git("branch", "release");
  store.write(".env", "SHOP=open\n");
  store.write("store/cart.ts", "// later\n");
  store.git("commit", "--all", "--message=Later");
  await setSwitch(worktreeSwitch(page), true);
  await page.getByLabel("Branch", { exact: true }).fill("release");
  await button(page, "Start session").click();
  await page
    .getByRole("alert")
    .getByText(/exists/)
    .waitFor();
  await button(page, "Dismiss").click();
  await page.getByLabel("Branch", { exact: true }).fill("");
  await page.reload(); // lists the branch that was made after the folder was chosen
  await chooseFolder(page, "worktrees");
  await setSwitch(worktreeSwitch(page), true);
  await page.getByLabel("Start from").selectOption("release");
  await review(page, "new-worktree");
  const tree = await startInWorktree(page, "codex-live");
  assert.equal(tree.read("store/cart.ts"), CART);

  const offer = (name) => page.getByRole("listbox", { name: "Files" }).getByRole("option", { name });
  await field(page).fill("Add coupons like @pri");
  await offer(/^price\.ts store/).waitFor();
  await review(page, "mention");
  if (phone) await offer(/^price\.ts store/).click();
  else await field(page).press("Enter");
  await field(page).pressSequentially("and @");
  await offer(/^store/)
    .first()
    .waitFor();
  await field(page).pressSequentially("read");
  await field(page).press("Tab"); // before the list has followed
  await gone(page.getByRole("listbox", { name: "Files" }));
  assert.equal(await field(page).inputValue(), "Add coupons like @store/price.ts and @docs/read me.md ");
  await page.reload();
  await ask(page, "Add coupons like @store/price.ts, please", "Coupons are in");
  const sent = await errand("sent", "Add coupons like");
  assert.ok(sent.includes(`${tree.dir}/store/price.ts`), "the file is linked");
  assert.deepEqual(await transcript(page).locator(".user .attachment").allInnerTexts(), ["store/price.ts"]);
  assert.equal(store.git("status", "--short"), "");
  await page.locator(".heading").getByText("add-coupons").waitFor();
  await transcript(page)
    .getByRole("button", { name: /Set up: cat \.env/ })
    .click();
  await page.getByText("SHOP=open").waitFor();
  await page.keyboard.press("Escape");

  const named = await transcript(page).locator(".agent a").allInnerTexts();
  assert.deepEqual(named, ["store/coupons.ts", "store/cart.ts:2", "price.ts", "the notes"]);
  for (const [name, content] of [
    ["price.ts", "item.cents"],
    ["the notes", "Prices are in cents."],
    ["store/cart.ts:2", "./coupons.ts"],
  ]) {
    await link(page, name).click();
    await panel(page).getByText(content).waitFor();
    if (name.endsWith(":2")) assert.match(page.url(), /&line=2/);
    await closePanel(page);
  }

  await shareWithAFork(page);
  assert.ok(existsSync(`${tree.dir}/GUIDE.md`));

  await (await sidebar(page)).getByRole("link", { name: /worktrees.*add-coupons/ }).waitFor();
  await review(page, "sidebar-branch");
  await page.getByRole("button", { name: /^Details of Add coupons like/ }).click();
  await review(page, "details-worktree");
  await button(page, "Delete").click();
  await button(page, "Delete from Bridge").click();
  await page.getByText("the worktree has 3 uncommitted files").waitFor();
  assert.ok(existsSync(`${tree.dir}/store/coupons.ts`));
  await review(page, "delete-worktree");
  await button(page, "Delete with that work").click();
  await gone(page.getByRole("dialog", { name: "Delete this session?" }));
  assert.ok(!existsSync(tree.dir));
  assert.equal(store.git("branch", "--format=%(refname:short)"), "main\nrelease");
});
