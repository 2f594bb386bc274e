// The one page of the browser, and the ways in which the flows use it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { error } from "selenium-webdriver";
import { relay } from "../server.mjs";
import { launch } from "./browsers.mjs";

const { WEB_ENGINE, WEB_SCREENSHOTS } = process.env;
const WAIT_MS = 60_000;
const POLL_MS = 100;

export const { driver, resize, quit } = await launch();
after(() => quit().finally(() => relay.stop()));

export const inPage = (script, ...args) => driver.executeScript(script, ...args);

/** Waits until a function of the page returns something, and returns that. */
export const until = (script, ...args) =>
  driver.wait(() => inPage(script, ...args), WAIT_MS, `waited for ${args.join(" ") || script}`, POLL_MS);

/** In the page: the element that a person could use now, or with `wanted` false whether there is none. */
function match(selector, text, wanted) {
  const within = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document;
  const found = [...(wanted ? within : document).querySelectorAll(selector)].find(
    (element) =>
      element.getClientRects().length > 0 &&
      !(wanted && element.closest("[inert], :disabled")) &&
      (element.ariaLabel === text || element.textContent.includes(text)),
  );
  return wanted ? found : !found;
}

export const find = (selector, text = "") => until(match, selector, text, true);
export const gone = (selector, text = "") => until(match, selector, text, false);

/** What moves or is drawn again under the pointer is found again. */
export function click(selector, text) {
  const missed = (failure) => {
    const kinds = [
      error.StaleElementReferenceError,
      error.ElementClickInterceptedError,
      error.ElementNotInteractableError,
    ];
    if (!kinds.some((kind) => failure instanceof kind)) throw failure;
  };
  const attempt = async () => (await find(selector, text)).click().then(() => true, missed);
  return driver.wait(attempt, WAIT_MS, `could not click ${selector} ${text}`, POLL_MS);
}

export const press = (name) => click("button", name);
export const type = async (selector, ...keys) => (await find(selector)).sendKeys(...keys);

const takeFaults = () => inPage(() => window.faults?.splice(0) ?? []);

/** In Firefox, WebDriver's own reload is a forced one, which passes the service worker by. */
async function reload() {
  await inPage(() => void setTimeout(() => location.reload()));
  const loaded = () => inPage(() => !window.faults && document.readyState === "complete").catch(() => false); // it is unloading
  await driver.wait(loaded, WAIT_MS, "the page did not reload", POLL_MS);
}

/** Goes to a page, or with no address reloads. WebDriver reports no errors of a page, so they are collected there. */
export async function load(address) {
  assert.deepEqual(await takeFaults(), []);
  await (address === undefined ? reload() : driver.get(`http://127.0.0.1:${relay.port}/${address}`));
  await inPage(() => {
    window.faults = [];
    addEventListener("error", ({ message }) => faults.push(message));
    addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));
    addEventListener("securitypolicyviolation", ({ blockedURI }) => faults.push(`blocked ${blockedURI}`));
  });
}

async function screenshot(view) {
  if (WEB_SCREENSHOTS)
    writeFileSync(`${WEB_SCREENSHOTS}/${view}-${WEB_ENGINE}.png`, await driver.takeScreenshot(), "base64");
}

/** Fails on sideways overflow or a dialog that has collapsed, and takes the view's screenshot if asked to. */
export async function review(view) {
  await screenshot(view);
  assert.equal(await inPage(() => document.documentElement.scrollWidth - innerWidth), 0, `${view} overflows`);
  const heights = await inPage(() => [...document.querySelectorAll("dialog")].map((dialog) => dialog.offsetHeight));
  assert.ok(Math.min(...heights) > 100, `${view} has dialogs of ${heights} pixels`);
}

let failed = false;

/** A test that goes on from where the last one left the page, and so is skipped after a failure. */
export function flow(name, run) {
  test(name, async (t) => {
    if (failed) return t.skip();
    try {
      await run();
      assert.deepEqual(await takeFaults(), []);
    } catch (failure) {
      failed = true;
      relay.mend();
      t.diagnostic(
        await inPage(() => `${window.faults} ${location} ${document.body.innerText.slice(-1200)}`).catch(String),
      );
      await screenshot("failure");
      throw failure;
    }
  });
}
