import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileRow, panel, startIn } from "./panel.mjs";
import { directory, repository } from "./repository.mjs";
import { button, gone, idle, phoneScenario, review, scenario, shows } from "./world.mjs";

/** A repository whose remote is a bare one beside it. */
function published(name, files) {
  const main = repository(name, files);
  const remote = directory(join(process.env.WEB_HOME, `${name}.git`));
  main.git("clone", "--bare", ".", remote.dir);
  main.git("remote", "add", "origin", remote.dir);
  main.git("push", "--set-upstream", "origin", "main");
  return { main, remote };
}

const worktreeOf = ({ git }) =>
  directory([...git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)][1][1]);

const says = (page, hasText) => panel(page).locator(".outcome", { hasText }).waitFor();

async function step(page, name) {
  await button(panel(page), "All git steps").click();
  await panel(page).locator(".step-list").getByRole("button", { name }).click();
}

async function commit(page, message, ...without) {
  await button(panel(page), "Commit…").click();
  await panel(page).getByLabel("Commit message").fill(message);
  for (const name of without) await panel(page).getByRole("checkbox", { name }).uncheck();
  await button(panel(page), "Commit").click();
  await says(page, new RegExp(`^Committed.*${message}`));
}

scenario("landing: work is discarded and restored, committed, updated, squashed and pushed", async (page) => {
  const { main, remote } = published("landing", { "price.txt": "10\n", "stock.txt": "5\n" });
  await startIn(page, "landing", { worktree: true });
  const tree = worktreeOf(main);
  const view = panel(page);
  tree.write("price.txt", "12\n");
  tree.write("sale.txt", "Winter\n");
  tree.write("scratch.txt", "a thought\n");
  await button(page, "Changes").click();
  await view.getByText("Compared with main · 3 files").waitFor();

  await button(view, "Uncommitted").click();
  await fileRow(page, /scratch\.txt/).click();
  await button(view, "Discard").click();
  await gone(fileRow(page, /scratch\.txt/));
  assert.ok(!existsSync(join(tree.dir, "scratch.txt")));
  await review(page, "landing-discarded");
  await button(view, "Close").click();
  await button(page, "Changes").click();
  await button(view, "Undo").click();
  await fileRow(page, /scratch\.txt/).waitFor();
  assert.equal(tree.read("scratch.txt"), "a thought\n");

  await button(view, "Commit…").click();
  await view.getByLabel("Commit message").fill("Half a thou");
  await page.reload();
  await button(view, "Commit…").click();
  assert.equal(await view.getByLabel("Commit message").inputValue(), "Half a thou");
  await view.getByRole("checkbox", { name: /sale\.txt/ }).waitFor();
  await review(page, "landing-commit");
  await button(view, "Cancel").click();
  await commit(page, "--amend the price", /sale\.txt/, /scratch\.txt/);
  assert.equal(tree.git("show", "--format=%s", "--name-only"), "--amend the price\n\nprice.txt");
  await step(page, /^Discard…/);
  await view.getByRole("checkbox", { name: /scratch\.txt/ }).check();
  await button(view, "Discard").click();
  await says(page, /^Discarded.*scratch\.txt\.Undo$/);
  await commit(page, "Add a sale");

  main.write("stock.txt", "4\n");
  main.git("commit", "--all", "--message=Sell one");
  main.write("stock.txt", "still counting\n");
  await button(view, "Refresh").click();
  await view.getByText("2 ahead · 1 behind").waitFor();
  await button(view, "All git steps").click();
  await review(page, "landing-steps");
  await view.getByRole("button", { name: /^Update from main/ }).click();
  await says(page, /^Updated/);
  assert.equal(tree.read("stock.txt"), "4\n");

  await button(view, "Merge…").click();
  await view.getByRole("switch", { name: "Squash" }).click();
  await view.getByLabel("Commit message").fill("Start the winter sale");
  await review(page, "landing-merge");
  await button(view, "Merge").click();
  await says(page, /^Merged/);
  await button(view, "Push main").click();
  await says(page, /^Pushed/);
  await gone(button(view, "Push main"));
  await review(page, "landing-pushed");
  assert.equal(remote.git("log", "--format=%s", "main"), "Start the winter sale\nSell one\nStart");
  assert.equal(main.read("stock.txt"), "still counting\n");
});

phoneScenario(
  "landing: a conflict changes nothing and goes to the agent, and a pull request is linked",
  async (page) => {
    const { main } = published("conflict", { "price.txt": "10\n" });
    const url = "https://forge.example/shop/pull/7";
    const asked = [];
    // This stands in for gh, which has tests of its own.
    await page.routeWebSocket(/acp$/, (socket) => {
      const server = socket.connectToServer();
      server.onMessage((text) => socket.send(text.replace('"gh":false', '"gh":true')));
      socket.onMessage((text) => {
        const { id, method, params } = JSON.parse(text);
        if (method !== "_bridge/git/pull_request") return server.send(text);
        asked.push([params.title, params.draft]);
        socket.send(JSON.stringify({ id, result: { summary: "Opened it.", url } }));
      });
    });
    await page.reload();
    await startIn(page, "conflict", { worktree: true });
    const tree = worktreeOf(main);
    for (const [side, price] of [
      [tree, 12],
      [main, 9],
    ]) {
      side.write("price.txt", `${price}\n`);
      side.git("commit", "--all", `--message=Charge ${price}`);
    }
    const view = panel(page);
    await button(page, "Changes").click();

    await step(page, /^Pull request…/);
    await view.getByRole("switch", { name: "Draft" }).click();
    await review(page, "landing-request");
    await button(view, "Open pull request").click();
    assert.equal(await view.getByRole("link", { name: "View the pull request" }).getAttribute("href"), url);
    assert.deepEqual(asked, [["Charge 12", true]]);

    await button(view, "Merge…").click();
    await button(view, "Merge").click();
    await view.getByRole("list", { name: "Files in conflict" }).getByText("price.txt").waitFor();
    await review(page, "landing-conflict");
    assert.deepEqual([main.read("price.txt"), tree.read("price.txt")], ["9\n", "12\n"]);
    await button(view, "Ask the agent to resolve it").click();
    await gone(view);
    await page.locator(".row.user", { hasText: "price.txt" }).waitFor();
    await shows(page, "OK.");
    await idle(page);
  },
);

phoneScenario("landing: a rejected push offers to pull, in a session without a worktree", async (page) => {
  const { main, remote } = published("rejected", { "price.txt": "10\n" });
  main.git("commit", "--allow-empty", "--message=From elsewhere");
  main.git("push");
  main.git("reset", "--hard", "HEAD~");
  main.git("update-ref", "refs/remotes/origin/main", "HEAD");
  main.write("price.txt", "12\n");
  await startIn(page, "rejected");
  const view = panel(page);
  await button(page, "Changes").click();
  await commit(page, "Charge 12");
  await button(view, "Push").click();
  await button(view, "Pull the new commits").waitFor();
  await review(page, "landing-rejected");
  await button(view, "Pull the new commits").click();
  await says(page, /^Updated/);
  await button(view, "Push").click();
  await says(page, /^Pushed/);
  assert.equal(remote.git("show", "main:price.txt"), "12");
  assert.match(remote.git("log", "--format=%s", "main"), /From elsewhere/);
});
