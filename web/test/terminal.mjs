import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { devices } from "./browser.mjs";
import { fingers } from "./touch.mjs";
import { browser, button, desktopScenario, errand, gone, phoneScenario, relay, review } from "./world.mjs";

const screen = (page) => page.locator(".xterm-rows");
const text = (page, pattern) => screen(page).locator("> div").filter({ hasText: pattern });
const prints = (page, pattern) => text(page, pattern).first().waitFor();
const sizeNote = (page) => page.getByText("Sized for another device");
const toBottom = (page) => button(page, "Scroll to the bottom");
const hasKeyboard = (page) => page.evaluate(() => document.activeElement.matches(".xterm textarea"));
const textSize = (page) => screen(page).evaluate((rows) => Number.parseFloat(getComputedStyle(rows).fontSize));
const [high, low] = [
  { x: 200, y: 250 },
  { x: 200, y: 550 },
];

async function openShell(page) {
  await button(page, "Open a terminal").click();
  await prints(page, /[$#]/);
}

/** Puts a line in at once, and runs it. */
async function run(page, line) {
  if (!(await hasKeyboard(page))) await page.locator(".terminal-frame").tap();
  await page.keyboard.insertText(line);
  await page.keyboard.press("Enter");
}

/** Waits until a line is drawn, and starts within the part of the screen that can be seen. */
function inView(page, line) {
  return page.waitForFunction((line) => {
    const frame = document.querySelector(".terminal-frame").getBoundingClientRect();
    return [...document.querySelector(".xterm-rows").children].some((row) => {
      const { top, bottom, left } = row.getBoundingClientRect();
      return (
        row.textContent.trim() === line && top >= frame.top - 1 && bottom <= frame.bottom + 1 && left >= frame.left
      );
    });
  }, line);
}

/** Waits until the first numbered line on the screen has a number below `limit`. */
function scrolledBefore(page, limit) {
  return page.waitForFunction(
    (limit) => Number(/step-(\d+)/.exec(document.querySelector(".xterm-rows").innerText)?.[1]) < limit,
    limit,
  );
}

const firstStep = async (page) => Number(/step-(\d+)/.exec(await screen(page).innerText())[1]);

function setHidden(page, hidden) {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
}

/** A scenario on the phone, with the same page open at the desk. */
function withDesk(name, steps) {
  phoneScenario(name, async (page) => {
    const context = await browser.newContext({ ...devices.desktop, storageState: await page.context().storageState() });
    context.setDefaultTimeout(60_000);
    const desk = await context.newPage();
    try {
      await desk.goto(page.url());
      await steps(page, desk, await fingers(page));
    } finally {
      await context.close();
    }
  });
}

/** An agent ignores a key that comes right after a dialog, or after text that it takes for a paste. */
async function repeatUntil(press, done) {
  const over = done.then(() => true);
  do await press();
  while (!(await Promise.race([over, setTimeout(500)])));
}

async function closeTerminal(page) {
  await button(page, "Terminal details").click();
  await button(page, "Close terminal").click();
  await button(page, "End it").click();
  await button(page, "Start session").waitFor();
}

async function dismiss(page) {
  await button(page, "Dismiss").click();
  await button(page, "Start session").waitFor();
}

desktopScenario(
  "a terminal takes keys and the clipboard, comes back after a lost connection, and closes",
  async (page) => {
    await openShell(page);
    await run(page, "echo $((6 * 7))-ready; printf '\\033[?2004h'; cat -vT");
    await prints(page, "42-ready");
    await text(page, "42-ready").dblclick({ position: { x: 10, y: 5 }, force: true });
    await page.locator(".xterm-selection div").first().waitFor();
    await page.keyboard.press("Control+c");
    await gone(page.locator(".xterm-selection div").first());
    for (const key of ["Control+v", "Escape", "Shift+Tab", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await prints(page, "^[[200~42-ready^[[201~^[^[[Z^[[A");
    await page.evaluate(() => navigator.clipboard.writeText("one\x1b[201~two"));
    await page.keyboard.press("Control+Shift+V");
    await prints(page, "^[[200~one[201~two^[[201~");
    await page.keyboard.press("Control+c");
    await prints(page, "^C");
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await run(page, "printf '\\033]52;c;%s\\a' $(printf 'é by a program' | base64); seq -f step-%g 200");
    await prints(page, "step-200");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "é by a program");
    await page.context().clearPermissions();
    await page.mouse.wheel(0, -900);
    await scrolledBefore(page, 100);
    await review(page, "terminal");

    relay.cut();
    await page.getByText("Bridge is out of reach").waitFor();
    relay.mend();
    await page.locator("header").getByText("Running", { exact: true }).waitFor();
    await run(page, "echo $((6 * 8))-back");
    await prints(page, "48-back");
    await prints(page, "step-200");
    await closeTerminal(page);
  },
);

phoneScenario(
  "a terminal is scrolled, selected and typed in by touch, and can be read after Bridge was stopped",
  async (page) => {
    const finger = await fingers(page);
    await openShell(page);
    assert.equal(await sizeNote(page).count(), 0);
    await run(page, "seq -f step-%g 300; printf '🚀..\\033[4Gx\\n'");
    await inView(page, "🚀.x");
    await button(page, "Hide the keyboard").tap();

    // The finger covers some 20 lines, and momentum several times as many.
    const top = await firstStep(page);
    await finger.drag(high, low);
    await scrolledBefore(page, top - 15);
    await finger.flick(high, low);
    await scrolledBefore(page, top - 80);
    await toBottom(page).tap();
    await inView(page, "step-300");

    const line = await text(page, "step-290").boundingBox();
    await finger.hold({ x: line.x + 20, y: line.y + 5 }, () => button(page, "Copy").waitFor());
    const handle = await page.locator(".selection-handle.last").boundingBox();
    const grip = { x: handle.x + 20, y: handle.y + 10 };
    await finger.drag(grip, { x: grip.x, y: grip.y + 2 * line.height });
    await review(page, "terminal");
    await button(page, "Copy").tap();
    await gone(button(page, "Copy"));
    assert.equal(await hasKeyboard(page), false);

    await run(page, "printf '\\033[?2004h'; echo $((6 * 7))-ready; cat -vT");
    await prints(page, "42-ready");
    await button(page, "Paste").tap();
    await page.getByLabel("Text to paste").waitFor();
    await page.keyboard.press("Control+v");
    await button(page, "Insert").tap();
    for (const pasted of ["^[[200~step-290", /^step-291\s*$/, "step-292^[[201~"]) await prints(page, pasted);
    for (const key of ["Enter", "Esc", "Tab", "Shift+Tab", "Up", "Ctrl", "Left", "Alt"]) await button(page, key).tap();
    await page.keyboard.press("b");
    await button(page, "Ctrl").tap();
    await page.keyboard.press("a");
    await button(page, "Ctrl+C").tap();
    await prints(page, /^\^\[\s+\^\[\[Z\^\[\[A\^\[\[1;5D\^\[b\^A\^C/);
    assert.equal(await hasKeyboard(page), true);

    await run(page, "seq -f step-%g 300 | less");
    await inView(page, "step-1");
    await finger.drag(low, high);
    await inView(page, "step-60");
    await finger.drag(high, low);
    await scrolledBefore(page, 3);
    await page.keyboard.press("q");

    // The keyboard takes half of the screen, and then a pinch enlarges the text.
    await run(page, `sh -c 'trap "echo size \\$(stty size)" WINCH; echo $((6 * 8))-set; while sleep 0.1; do :; done'`);
    await prints(page, "48-set");
    await page.setViewportSize({ width: 390, height: 480 });
    await prints(page, /size 2\d 4\d/);
    await finger.pinch(high, 100, 150);
    await prints(page, /size 1\d 3\d/);
    assert.equal(await sizeNote(page).count(), 0);
    await finger.pinch(high, 150, 100);

    await errand("stop");
    relay.serverUrl = await errand("start");
    await page.reload();
    await page.getByText("Exited with code").waitFor();
    await inView(page, "48-set");
    assert.equal(await page.locator(".toast").count(), 0);
    await dismiss(page);
  },
);

phoneScenario("a terminal keeps the lines below its cursor when the keyboard takes rows", async (page) => {
  await openShell(page);
  const program = String.raw`trap "printf resized" WINCH; seq 99; printf "draft:\nfooter-%s\033[A" $((6 * 7))`;
  await run(page, `exec sh -c '${program}; while sleep 0.1; do :; done'`);
  await prints(page, "footer-42");
  await page.setViewportSize({ width: 390, height: 480 });
  await prints(page, /draft:\s+resized/);
  await prints(page, "footer-42");
  await closeTerminal(page);
});

phoneScenario("a terminal follows whoever types, even if another window of that size had it", async (page) => {
  await openShell(page);
  const twin = await page.context().newPage();
  await twin.goto(page.url());
  await prints(twin, /[$#]/);
  await run(twin, "echo $((6 * 7))");
  await prints(twin, "42");
  await twin.setViewportSize({ width: 300, height: 844 });
  await sizeNote(page).waitFor();
  await closeTerminal(twin);
});

withDesk("a terminal has the size of whoever types, and its last screen stays", async (page, desk, finger) => {
  const long = Array.from({ length: 26 }, (_, i) => `w${100 + i}`).join("-");
  const wrapped = (cols) => Promise.all(`[${long}]`.match(RegExp(`.{1,${cols}}`, "g")).map((row) => inView(page, row)));
  let asked = 0;
  /** Asks the shell, by typing. */
  const columns = async (viewer) => {
    await run(viewer, `echo ask-${++asked} $(stty size) end`);
    const answer = new RegExp(`ask-${asked}\\s\\d+\\s(\\d+)\\send`);
    return Number(answer.exec(await text(viewer, answer).innerText())[1]);
  };
  await openShell(desk);
  await run(desk, `seq -f step-%g 200; printf '[%s]\\n' ${long}`);
  const wide = await columns(desk);

  await page.goto(desk.url());
  await sizeNote(page).getByText(`${wide} ×`).waitFor();
  await inView(page, "step-200");
  await review(page, "terminal-of-the-desk");
  const small = await textSize(page);
  await finger.pinch(low, 80, 200);
  await finger.drag({ x: 350, y: 400 }, { x: 50, y: 400 });
  assert.ok((await textSize(page)) > 2 * small);
  assert.ok((await screen(page).boundingBox()).x < -300);
  for (let i = 0; i < 3; i++) await finger.drag({ x: 200, y: 130 }, { x: 200, y: 730 });
  await scrolledBefore(page, 110);
  assert.ok((await firstStep(page)) > 60, "the text follows the finger");

  // A page that returns is painted anew, and keeps its place.
  await setHidden(page, true);
  const drawn = await screen(page).locator("span").first().elementHandle();
  await setHidden(page, false);
  await page.waitForFunction((drawn) => !drawn.isConnected, drawn);
  await scrolledBefore(page, 110);
  await sizeNote(page).getByText(`${wide} ×`).waitFor();
  assert.equal(await sizeNote(desk).count(), 0);

  const narrow = await columns(page);
  assert.ok(narrow < 50);
  await sizeNote(desk).waitFor();
  await wrapped(narrow);
  assert.equal(await columns(desk), wide);
  await button(page, "Fit here").tap();
  await sizeNote(desk).waitFor();
  await setHidden(page, true);
  await gone(sizeNote(desk));
  await setHidden(page, false);
  await sizeNote(page).waitFor();
  await desk.reload();
  await button(desk, "Fit here").click(); // the size went to the phone when the desk left
  await prints(desk, `[${long}]`);

  await run(desk, "echo $((6 * 7))-last; exit 3");
  await page.getByText("Exited with code 3").waitFor();
  await page.setViewportSize({ width: 390, height: 400 });
  await page.reload();
  await page.getByText("Exited with code 3").waitFor();
  await inView(page, "42-last");
  await wrapped(narrow);
  await review(page, "terminal-exited");
  await dismiss(page);
  await desk.getByText("This terminal is closed.").waitFor();
});

for (const [agent, ready] of [
  ["claude", "manual mode"],
  ["codex", "Ask Codex"],
]) {
  withDesk(`a terminal with ${agent} takes new lines, and scrolls by touch`, async (page, desk, finger) => {
    await openShell(desk);
    await run(desk, await errand("interface", agent));
    if (agent === "codex") {
      await prints(desk, "Try new model");
      await repeatUntil(() => desk.keyboard.press("2"), gone(text(desk, "Try new model")));
    }
    await prints(desk, ready);
    await desk.keyboard.press("Control+u");
    await desk.locator("header p", { hasText: agent }).waitFor();
    await desk.keyboard.insertText("List the steps");
    await prints(desk, "List the steps");
    await desk.keyboard.press("Shift+Enter");
    await desk.keyboard.insertText("from the desk");
    await prints(desk, /^\s+from the desk/);

    await page.goto(desk.url());
    await sizeNote(page).waitFor();
    await button(page, "New line").tap();
    await button(page, "Show the keyboard").tap();
    await page.keyboard.insertText("and the phone");
    await prints(page, /^\s+and the phone/);
    await button(page, "Hide the keyboard").tap();
    await repeatUntil(() => button(page, "Enter").tap(), prints(page, "step-120"));
    assert.match(await errand("sent", "and the phone"), /List the steps\\nfrom the desk\\nand the phone/);

    const top = await firstStep(page);
    await finger.drag(high, low);
    await scrolledBefore(page, top - 10);
    await toBottom(page).tap();
    await prints(page, "step-120");
    const line = await text(page, "step-110").boundingBox();
    await finger.hold({ x: line.x + 60, y: line.y + 5 }, () => button(page, "Copy").waitFor());
    await review(page, `terminal-${agent}`);
    await button(page, "Copy").tap();
    await button(page, "Paste").tap();
    await page.getByLabel("Text to paste").press("Control+v");
    await button(page, "Insert").tap();
    await prints(page, /^[❯›]\sstep-1\d\d/);

    // Scrolling is looking: the desk keeps the size.
    await button(desk, "Fit here").click();
    await sizeNote(page).waitFor();
    await prints(page, "step-120");
    await finger.flick(high, low);
    await gone(text(desk, "step-120"));
    assert.equal(await sizeNote(desk).count(), 0);
    assert.equal(await hasKeyboard(page), false);
    await closeTerminal(page);
  });
}
