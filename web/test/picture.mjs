// Makes the README's picture, when `npm run screenshot` asks for it.
import assert from "node:assert/strict";
import { devices } from "./browser.mjs";
import { fileRow, panel } from "./panel.mjs";
import { repository } from "./repository.mjs";
import { base, browser, button, errand, gone, idle, scenario, send, startSession } from "./world.mjs";

const path = process.env.WEB_PICTURE;

async function begin(page, computer, prompt, done) {
  await page.getByRole("link", { name: "New session" }).first().click();
  await page.getByRole("radio", { name: computer }).check();
  await page.locator("header").getByText(computer).waitFor();
  await startSession(page);
  await send(page, prompt);
  await page.getByText(done).first().waitFor();
}

/** Shows the scratch directory as ~/work, and takes the picture. */
async function shoot(page) {
  await page.evaluate((work) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.data = texts.currentNode.data.replaceAll(work, "~/work");
  }, process.env.WEB_WORK);
  assert.ok(!(await page.locator("body").innerText()).includes(process.env.WEB_WORK), "it shows a local path");
  return page.screenshot();
}

/** Names the page's computer, and pairs a second one. */
async function pairBoth(page) {
  const address = await errand("second", "start");
  const { code } = JSON.parse(await errand("second", "pair", "--json"));
  await page.getByRole("link", { name: "Computers", exact: true }).click();
  await page.getByLabel("Link or address").fill(`http://${new URL(address).host}/#pair=${code}`);
  await page.getByLabel("Name", { exact: true }).fill("Server");
  await page.getByRole("button", { name: /^Pair with/ }).click();
  await button(page, "Details of Server").waitFor();
  await page.getByRole("button", { name: /^Details of (?!Server)/ }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("Laptop");
  await button(page, "Save").click();
  await gone(page.getByRole("dialog"));
}

async function shootClaude(page) {
  const prints = (text) => page.locator(".xterm-rows").getByText(text).first().waitFor();
  await page.goto(base);
  await button(page, "Open a terminal").click();
  await prints(/[$#]/);
  await page.locator(".terminal-frame").tap();
  await page.keyboard.insertText(await errand("interface", "claude"));
  await page.keyboard.press("Enter");
  await prints("manual mode");
  await page.keyboard.insertText("Why is the checkout page slow?");
  await prints("checkout");
  await page.locator("header").getByText("Idle").waitFor();
  return shoot(page);
}

async function takePicture(page) {
  repository(".", {});
  await pairBoth(page);
  await begin(page, "Server", "Sleep until the deploy is over", "Running");
  await begin(page, "Server", "Which tests are the slowest?", "OK.");
  await begin(page, "Laptop", "Uploads fail on a slow network. Can you fix it?", "three attempts");
  await idle(page);
  await send(page, "Publish the release");
  await button(page, "Allow").waitFor();
  const storageState = await page.context().storageState();
  const small = await browser.newPage({ ...devices.phone, colorScheme: "dark", reducedMotion: "reduce", storageState });
  await small.goto(page.url());
  await small.locator(".approval .hljs-built_in").waitFor();
  const shots = [await shoot(small), await shootClaude(small)];
  await button(page, "Allow").click();
  await page.getByText("It is published.").waitFor();
  await idle(page);
  await page.setViewportSize({ width: 1340, height: 844 });
  await button(page, "Changes").click();
  await page.getByText("Uncommitted", { exact: true }).click();
  await fileRow(page, "upload.ts").click();
  await panel(page).getByText("UploadError").first().waitFor();
  await page.locator(".scroller").evaluate((box) => box.scrollTo(0, 0));
  await button(page, "Jump to the latest").waitFor();
  shots.unshift(await shoot(page));

  const frame = await browser.newPage({ viewport: { width: 2216, height: 892 } });
  const images = shots.map(
    (shot) =>
      `<img style="border-radius:14px;box-shadow:0 0 0 1px #8886" src="data:image/png;base64,${shot.toString("base64")}">`,
  );
  await frame.setContent(`<body style="display:flex;gap:24px;margin:24px">${images.join("")}`);
  await frame.screenshot({ path, omitBackground: true });
}

if (path) scenario("picture", takePicture, { otherOrigins: ["http://127.0.0.1:"] });
