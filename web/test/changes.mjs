import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { comment, fileRow, line, panel, png, startIn } from "./panel.mjs";
import { chooseFolder, directory, repository } from "./repository.mjs";
import { button, errand, gone, idle, phoneScenario, review, scenario, sessionId, shows } from "./world.mjs";

const markup = `<img src=x onerror="window.hacked=1">`;
const rates = Array.from({ length: 60 }, (_, i) => `export const rate${i + 7} = ${i};\n`).join("");
const cart = (sum, version) => `import { price } from "./price.ts";

export function total(items: Item[], coupon?: Coupon): number {
${sum}
}

${rates}export const version = ${version};
`;
const before = cart("  return items.reduce((sum, item) => sum + price(item), 0);", 1);
const after = cart("  return items.reduce((sum, item) => sum + price(item, coupon), 0);", 2);
const cost = `export interface Item {
  name: string;
  cents: number;
  count: number;
  discountable: boolean;
}
export const price = (item: Item) => item.cents;
`;

scenario("changes show words, context, renames and pictures, and follow the end of a turn", async (page) => {
  directory(join(process.env.WEB_WORK, "coupons")).write("README.md", "Coupons\n");
  await startIn(page, "coupons");
  const view = panel(page);
  await button(page, "Changes").click();
  await view.getByText("is not in a git repository").waitFor();
  await review(page, "changes-none");

  const { dir, git, write } = repository("coupons", {
    "store/cart.ts": before,
    "store/cost.ts": cost,
    "store/legacy.js": "var total = 0;\n",
    "logo.png": await png(page, 60, 40),
  });
  await button(view, "Refresh").click();
  await view.getByText("No uncommitted changes").waitFor();

  renameSync(join(dir, "store/cost.ts"), join(dir, "store/price.ts"));
  write("store/price.ts", cost.replace("item.cents;", "item.cents * item.count;"));
  git("rm", "store/legacy.js");
  write("store/cart.ts", after);
  write("logo.png", await png(page, 120, 50));
  write("store/assets/images/seasonal/winter/banner-with-a-long-name.bin", "\0");
  write(`${markup}.html`, `${markup}\n`);
  await button(view, "Refresh").click();
  await view.getByRole("region", { name: "Staged", exact: true }).getByText("legacy.js").waitFor();
  await fileRow(page, /banner.*Binary/).waitFor();
  await fileRow(page, markup).click();
  await line(page, "added", markup).waitFor();
  assert.equal(await view.locator("img").count(), 0);

  await fileRow(page, /modified cart\.ts store \+2 −2/).click();
  assert.equal(await line(page, "added", "reduce").locator("mark").textContent(), ", coupon");
  await review(page, "changes");
  await button(view, "Show lines after 7").click();
  await line(page, "same", "rate27 =").locator("[data-number='27']").waitFor();
  await button(view, "Show lines before 64").click();
  await button(view, "Show 16 unchanged lines").click();
  await line(page, "same", "rate43 =").locator("[data-number='43']").waitFor();
  assert.equal(await view.locator(".gap").count(), 0);

  await fileRow(page, /renamed price\.ts store \+1 −1/).click();
  await view.getByText("Renamed from store/cost.ts.").waitFor();
  await fileRow(page, /logo\.png/).click();
  for (const [side, width, height] of [
    ["Before", 60, 40],
    ["After", 120, 50],
  ]) {
    await view.getByText(`${side} · ${width} × ${height} · `).waitFor();
    const picture = view.getByRole("img", { name: `${side}: logo.png` });
    assert.equal(await picture.evaluate((image) => image.decode().then(() => image.naturalWidth)), width);
  }

  const hint = view.locator("li", { hasText: "cart.ts" }).getByText("Choose a number to comment");
  assert.ok(await hint.evaluate((text) => text.scrollWidth <= text.clientWidth), "the hint is whole");
  await view.locator("li", { hasText: "cart.ts" }).getByRole("link", { name: "Open file" }).click();
  await view.locator(".whole .line", { hasText: "price(item, coupon)" }).waitFor();
  await view.getByRole("tab", { name: "Changes" }).click();
  await line(page, "same", "rate43 =").waitFor(); // the review is as it was left

  await fileRow(page, /renamed price\.ts/).click();
  await gone(view.getByText("Renamed from store/cost.ts."));
  await view.getByLabel("Viewed store/cart.ts").check();
  await view.getByText("Renamed from store/cost.ts.").waitFor(); // the next file opens
  await view.getByLabel("Viewed store/price.ts").check();
  await gone(line(page, "added", "reduce"));
  await review(page, "changes-pictures");
  await page.reload();
  await view.getByText("2 of 6 files viewed").waitFor();

  write("store/cart.ts", cart("  return 0;", 3));
  await errand("ask", "--session", sessionId(page), "Hostile"); // it writes page.html
  await fileRow(page, /untracked page\.html \+1/).waitFor();
  await view.getByText("1 of 7 files viewed").waitFor();
  await button(view, "Last turn").click();
  await view.getByText("1 file", { exact: true }).waitFor();
  await fileRow(page, /added page\.html/).waitFor();

  git("add", ".");
  git("commit", "--message=Take coupons");
  await button(view, "Uncommitted").click();
  await view.getByText("No uncommitted changes").waitFor();
  await page.keyboard.press("Escape");
  await gone(view);
});

scenario("comments survive a reload, follow their lines, and are sent as one prompt", async (page) => {
  const { write } = repository("comments", { "cart.ts": before });
  write("cart.ts", after);
  await startIn(page, "comments");
  const view = panel(page);
  await button(page, "Changes").click();
  await fileRow(page, /cart\.ts/).click();
  await comment(page, "line 67", `Not yet. ${markup}`);
  await comment(page, "line 1", "A mistake");
  await view.locator(".comment", { hasText: "A mistake" }).getByLabel("Delete comment").click();
  await comment(page, "removed line 4", "Keep this for carts without a coupon.");
  await button(view, "Comment on line 4").click();
  await page.keyboard.type("Half a thou");
  await review(page, "comments");

  write("cart.ts", `// Carts\n\n${after.replace("version = 2", "version = 1")}`);
  await page.reload();
  await fileRow(page, /cart\.ts/).click();
  await view.locator(".line.added:has([data-number='6']) + .comment").getByText("Half a thou").click();
  await view.getByRole("textbox", { name: "Comment" }).fill("Pass the rate.");
  await page.keyboard.press("Escape"); // it ends the editing, and leaves the panel open
  await button(view, "3 comments").click();
  await view.getByText(`Not yet. ${markup}`).waitFor(); // though its line has gone
  await review(page, "comments-list");

  await button(view, "Send 3 comments").click();
  await gone(view);
  await shows(page, "OK.");
  await idle(page);
  assert.equal(
    await page.locator(".row.user .plain").textContent(),
    `Please address these review comments.

cart.ts, removed line 4
> return items.reduce((sum, item) => sum + price(item), 0);
Keep this for carts without a coupon.

cart.ts:4
> return items.reduce((sum, item) => sum + price(item, coupon), 0);
Pass the rate.

cart.ts:67
> export const version = 2;
Not yet. ${markup}`,
  );
  await button(page, "Changes").click();
  await fileRow(page, /cart\.ts/).waitFor();
  assert.equal(await view.locator(".comment-bar").count(), 0);
});

phoneScenario("a terminal's changes can be reviewed, committed or not", async (page) => {
  const { git, write } = repository("by-hand", { "cart.ts": before });
  git("switch", "--create", "coupons");
  write("cart.ts", after);
  git("commit", "--all", "--message=Take coupons");
  write("notes.txt", "to do\n");
  await chooseFolder(page, "by-hand");
  await button(page, "Open a terminal").click();
  await button(page, "Changes").click();
  await fileRow(page, /untracked notes\.txt/).waitFor();
  await button(panel(page), "Branch").click();
  await panel(page).getByText("Compared with main · 2 files").waitFor();
  await fileRow(page, /modified cart\.ts/).click();
  await comment(page, "line 4", "Why?");
  await button(panel(page), "Copy comments").waitFor();
  await button(panel(page), "Close").click();
  await button(page, "Terminal details").click();
  await button(page, "Close terminal").click();
  await button(page, "End it").click();
  await button(page, "Start session").waitFor();
});
