// Measures the page against bin/bridge: `node web/bench/main.mjs` after `make build`. See docs/performance.md.
// With --thin-link it measures only that.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { devices, launch } from "../test/browser.mjs";
import { openingOnAThinLink } from "./thin-link.mjs";

const LONG = 100_000;
const SHORT = 100;
const RATE = 500;
const OPENINGS = 9;
const SCROLLED_ROWS = 10_000;
const KEYS = 300;

const root = fileURLToPath(new URL("../..", import.meta.url));
const binary = join(root, "bin/bridge");
const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * q)];
const ms = (value) => `${value.toFixed(0)} ms`;

/** Starts Bridge with no PATH, so that it finds none of the machine's agents. */
async function serve(dir) {
  execFileSync("go", ["build", "-o", join(dir, "fake"), "./internal/testkit/fakeagent"], {
    cwd: root,
    stdio: "inherit",
  });
  const agents = {
    fake: [join(dir, "fake")],
    steady: [process.execPath, join(root, "web/bench/steady-agent.mjs"), `${RATE}`],
  };
  const config = Object.entries(agents).map(
    ([name, command]) => `[agents.${name}]\ncommand = ${JSON.stringify(command)}\n`,
  );
  writeFileSync(join(dir, "config.toml"), config.join(""));
  const options = { cwd: dir, env: { HOME: dir, BRIDGE_DATA_DIR: join(dir, "data") } };
  const server = spawn(binary, ["serve", "--listen", "127.0.0.1:0", "--config", "config.toml"], {
    ...options,
    stdio: ["ignore", "pipe", "ignore"],
  });
  for await (const line of createInterface({ input: server.stdout })) if (line.startsWith("Ready")) break;
  server.stdout.resume();
  const run = (...args) =>
    execFileSync(binary, args, { ...options, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
  return { server, run };
}

async function firstLoad(page, url) {
  await page.goto(url);
  await page.getByRole("button", { name: "Start session" }).waitFor();
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
  console.log(`First load: ${(bytes / 1000).toFixed(0)} KB transferred`);
}

async function startSession(page, mode) {
  await page.getByRole("link", { name: "New session" }).first().click();
  await page.locator(`[value=${mode}]`).check();
  await page.getByRole("button", { name: "Start session" }).click();
  await page.getByText("What shall we work on?").waitFor();
  return page.url().split("=").at(-1);
}

/** The time from following a session's link until the frame that shows its last row, with no copy in the browser. */
async function open(page, id, rows) {
  await page.getByRole("link", { name: "New session" }).first().click();
  await page.getByRole("button", { name: "Start session" }).waitFor();
  return page.evaluate(
    async ([session, last]) => {
      dispatchEvent(new Event("pagehide")); // which saves now what would be saved later
      await new Promise((resolve) => (indexedDB.deleteDatabase("bridge:/:").onsuccess = resolve));
      const start = performance.now();
      location.hash = `session=${session}`;
      while (!document.querySelector(".scroller")?.textContent.includes(last)) await new Promise(requestAnimationFrame);
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now() - start;
    },
    [id, `${rows - 1}steps`],
  );
}

async function opening(page, run) {
  const sessions = [];
  for (const rows of [SHORT, LONG]) {
    const id = await startSession(page, "fake");
    await page.getByRole("link", { name: "New session" }).first().click();
    run("ask", "--session", id, `calls ${rows} steps`);
    sessions.push({ id, rows, times: [] });
  }
  for (let i = 0; i < OPENINGS; i++) for (const { id, rows, times } of sessions) times.push(await open(page, id, rows));
  const [short, long] = sessions.map(({ times }) => quantile(times, 0.5));
  const worst = Math.max(...sessions[1].times);
  console.log(
    `Opening ${LONG} updates: median ${ms(long)}, worst ${ms(worst)}; ${(long / short).toFixed(1)} times the ${ms(short)} of ${SHORT}`,
  );
}

async function scrollingBack(page) {
  const most = await page.evaluate(async (target) => {
    const box = document.querySelector(".scroller");
    const most = { rows: 0, elements: 0 };
    while (Number.parseInt(box.querySelector(".tool-call").textContent, 10) > target) {
      box.scrollTop = 0;
      await new Promise(requestAnimationFrame);
      most.rows = Math.max(most.rows, box.querySelectorAll(".row").length);
      most.elements = Math.max(most.elements, document.querySelectorAll("*").length);
    }
    return most;
  }, LONG - SCROLLED_ROWS);
  console.log(`Scrolling back ${SCROLLED_ROWS} rows: at most ${most.rows} rows and ${most.elements} elements`);
}

/** The time from each key's event until after the next frame. */
async function keyDelays(page) {
  await page.evaluate(() => {
    window.delays = [];
    window.onkeydown = ({ timeStamp }) =>
      requestAnimationFrame(() => setTimeout(() => window.delays.push(performance.now() - timeStamp)));
  });
  await page
    .getByRole("textbox", { name: "Message" })
    .pressSequentially("word ".repeat(KEYS / 5), { delay: 50, timeout: 300_000 });
  const delays = await page.evaluate(() => window.delays);
  return [quantile(delays, 0.5), quantile(delays, 0.95)];
}

async function typing(page) {
  await startSession(page, "steady");
  const quiet = await keyDelays(page);
  await page.keyboard.press("Enter");
  await page.locator(".agent .hljs-keyword").first().waitFor();
  const busy = await keyDelays(page);
  await page.getByRole("button", { name: "Stop" }).click();
  console.log(
    `Key to frame at ${RATE} chunks a second: median ${ms(busy[0])}, 95% ${ms(busy[1])}; ${(busy[1] / quiet[1]).toFixed(1)} times the 95% of ${ms(quiet[1])} at rest`,
  );
}

async function onLoopback(browser, run) {
  const page = await browser.newPage(devices.desktop);
  await firstLoad(page, JSON.parse(run("pair", "--json")).url);
  await opening(page, run);
  await scrollingBack(page);
  await typing(page);
  await page.close();
}

const { values: only } = parseArgs({ options: { "thin-link": { type: "boolean" } } });
const chromium = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const dir = mkdtempSync(join(tmpdir(), "bridge-web-bench-"));
const { server, run } = await serve(dir);
let browser;
try {
  browser = await launch(chromium);
  if (!only["thin-link"]) await onLoopback(browser, run);
  await openingOnAThinLink(browser, run, dir);
} finally {
  await browser?.close();
  if (server.kill()) await once(server, "exit");
  rmSync(dir, { recursive: true });
}
