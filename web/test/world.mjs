import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { devices, LAN_HOST, launch } from "./browser.mjs";
import { errand, newCode, relay } from "./server.mjs";

export { errand, newCode, relay };

const { WEB_BROWSER, WEB_SHELL, WEB_DEVICE, WEB_SCREENSHOTS } = process.env;

export const phone = WEB_DEVICE === "phone";
/** The phone gets an origin with no clipboard API, randomUUID or service worker. */
export const base = `http://${phone ? LAN_HOST : "127.0.0.1"}:${relay.port}/`;

/** Chromium's headless shell draws a page as Chromium does, for half the work, but cannot install it or notify. */
export const browser = await launch(WEB_SHELL);
let fullBrowser;
after(async () => {
  await browser.close();
  await fullBrowser?.close();
  relay.stop();
});

async function newContext(full) {
  if (full) fullBrowser ??= await launch(WEB_BROWSER);
  const context = await (full ? fullBrowser : browser).newContext({
    ...devices[WEB_DEVICE],
    colorScheme: OWN_THEME,
    reducedMotion: "reduce",
  });
  context.setDefaultTimeout(60_000);
  return context;
}

let paired;

/** No colour depends on the width, so a view that both devices show is reviewed in one theme on each. */
const OWN_THEME = phone ? "dark" : "light";
const BOTH_THEMES = ["dark", "light"];
/** Those of the scenario that is running. */
let reviewedThemes;

/**
 * A test in a tab of a paired browser, or of a new one, which is the `full` Chromium if the shell will not do.
 * Errors, CSP violations and requests beyond `otherOrigins` fail it.
 */
export function scenario(name, run, { full = false, stranger = full, themes = [OWN_THEME], otherOrigins = [] } = {}) {
  test(name, async (t) => {
    reviewedThemes = WEB_SCREENSHOTS ? BOTH_THEMES : themes;
    if (!stranger && !paired) {
      paired = await newContext();
      const page = await paired.newPage();
      await page.goto(`${base}#pair=${await newCode()}`);
      await button(page, "Start session").waitFor();
      await page.close();
    }
    const context = stranger ? await newContext(full) : paired;
    await context.grantPermissions(["clipboard-write"]); // which Chromium gives every page, and its shell none
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    page.on(
      "request",
      (request) =>
        /^http/.test(request.url()) &&
        ![base, ...otherOrigins].some((allowed) => request.url().startsWith(allowed)) &&
        faults.push(request.url()),
    );
    try {
      await page.goto(base);
      await run(page);
    } catch (error) {
      const text = await page.locator("body").innerText({ timeout: 2_000 }).catch(String); // must not hide the error
      t.diagnostic(`${faults}\n${text.replaceAll("\n", " | ").slice(0, 1200)}`);
      throw error;
    } finally {
      relay.mend();
      await (stranger ? context.close() : Promise.all(context.pages().map((tab) => tab.close())));
    }
    assert.deepEqual(faults, []);
  });
}

const onlyOn = (device) => (name, run, options) => {
  if (device === WEB_DEVICE) scenario(name, run, { ...options, themes: BOTH_THEMES });
};

/** These are for what only one device has, and for what does not depend on the device. */
export const desktopScenario = onlyOn("desktop");
export const phoneScenario = onlyOn("phone");

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const transcript = (page) => page.getByRole("region", { name: "Transcript" });
export const field = (page) => page.getByRole("textbox", { name: "Message" });
export const shows = (page, text) => transcript(page).getByText(text).first().waitFor();
export const sessionId = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get("session");
export const gone = (locator) => locator.waitFor({ state: "detached" });
export const idle = (page) => gone(button(page, "Stop"));

export async function startSession(page, mode = "codex-live") {
  await page.locator(`input[value=${mode}]`).check();
  await button(page, "Start session").click();
  await page.getByText("What shall we work on?").waitFor();
}

export async function setAccess(page, value, label) {
  await page.getByLabel("Access", { exact: true }).selectOption(value);
  await page.locator(".picker span", { hasText: label }).waitFor();
}

export async function send(page, text) {
  await field(page).fill(text);
  if (phone) await page.getByRole("button", { name: /^(Send|Queue)$/ }).click();
  else await field(page).press("Enter");
}

/** Presses a Copy button and awaits its confirmation, which is too brief for polling on a busy machine. */
export async function copy(page, what) {
  const control = button(page, `Copy ${what}`);
  const seen = await control.evaluateHandle((element) => {
    const labels = [];
    new MutationObserver(() => labels.push(element.ariaLabel)).observe(element, { attributes: true });
    return labels;
  });
  await control.click();
  await page.waitForFunction((labels) => labels.includes("Copied"), seen);
}

export async function sidebar(page) {
  if (phone) await button(page, "Sessions").click();
  return page.getByRole("navigation");
}

/** Fails on a serious violation or sideways overflow, and takes the view's screenshots if asked to. */
export async function review(page, view) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  for (const colorScheme of reviewedThemes) {
    await page.emulateMedia({ colorScheme });
    if (WEB_SCREENSHOTS) await page.screenshot({ path: `${WEB_SCREENSHOTS}/${view}-${WEB_DEVICE}-${colorScheme}.png` });
    const only = colorScheme === OWN_THEME ? {} : { runOnly: ["color-contrast"] };
    const { violations } = await page.evaluate(
      (options) => window.axe.run({ ...options, resultTypes: ["violations"], preload: false }),
      only,
    );
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${view}, ${colorScheme}, ${id}: ${html}`)),
      [],
    );
  }
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
}
