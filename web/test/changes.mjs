import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { button, errand, gone, review, scenario, sessionId, startSession } from "./world.mjs";

const markup = `<img src=x onerror="window.hacked=1">`;
const cart = (sum) => `import { price } from "./price.ts";

export function total(items: Item[], coupon?: Coupon): number {
${sum}
}
${"\n".repeat(8)}export const version = ${sum.length};
`;

scenario("changes are listed and opened, and follow the end of a turn", async (page) => {
  await startSession(page);
  const id = sessionId(page);
  const cwd = await page.locator(".heading p .title").getAttribute("title");
  const made = [".git", "store", `${markup}.html`, "page.html"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd, env });
  const write = (path, text) => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  };
  const tidy = () => made.map((path) => rmSync(join(cwd, path), { recursive: true, force: true }));
  const view = page.locator(":is(aside, dialog)[aria-label=Changes]");
  const row = (group, name) => view.getByRole("region", { name: group, exact: true }).getByRole("button", { name });

  try {
    tidy();
    await button(page, "Changes").click();
    await view.getByText("is not in a git repository").waitFor();
    await review(page, "changes-none");

    write("store/cart.ts", cart("  return items.reduce((sum, item) => sum + price(item), 0);"));
    write("store/cost.ts", "export const price = (item: Item) => item.cents * item.count;\n");
    write("store/legacy.js", "var total = 0;\n");
    git("init", "--initial-branch=coupons");
    git("add", ".");
    git("commit", "--message=Start");
    await button(view, "Refresh").click();
    await view.getByText("No uncommitted changes").waitFor();

    git("mv", "store/cost.ts", "store/price.ts");
    git("rm", "store/legacy.js");
    const sum = "  const sum = items.reduce((all, item) => all + price(item), 0);\n";
    write("store/cart.ts", cart(`${sum}  return coupon ? coupon.apply(sum) : sum;`));
    write("store/assets/images/seasonal/winter/banner-with-a-long-name.png", "\0");
    write(`${markup}.html`, `${markup}\n`);
    await button(view, "Refresh").click();
    await row("Not staged", /modified cart\.ts store \+3 −2/).click();
    await view.locator(".diff .added", { hasText: "coupon.apply(sum)" }).waitFor();
    await view.getByText("Line 12").waitFor();
    await row("Staged", /renamed price\.ts/).click();
    await view.getByText("Renamed from store/cost.ts.").waitFor();
    await row("Not staged", /banner.*Binary/).waitFor();
    await row("Not staged", markup).click();
    await view.locator(".diff .added", { hasText: markup }).waitFor();
    assert.equal(await view.locator("img").count(), 0);
    await review(page, "changes");

    write("store/cart.ts", cart("  return 0;"));
    await errand("ask", "--session", id, "Hostile"); // it writes page.html
    await row("Not staged", /untracked page\.html \+1/).waitFor();
    await view.locator(".diff .added", { hasText: "return 0;" }).waitFor();
    await page.keyboard.press("Escape");
    await gone(view);
  } finally {
    tidy(); // the other tests share this directory
  }
});
