import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { inStore, until } from "./stored.mjs";
import { button, field, idle, phoneScenario, relay, review, send, shows, startSession, transcript } from "./world.mjs";

/** Longer than the page waits for the answer to a ping. */
const TRANSFER_SECONDS = 6;

/** Runs `use` with a link behind the relay whose `up` and `down` it can set, in bytes a second. */
async function withSlowLink(use) {
  const { serverUrl } = relay;
  const rates = { up: Infinity, down: Infinity };
  const paced = (direction) =>
    async function* (chunks) {
      for await (let chunk of chunks) {
        for (; chunk.length > 1000 && rates[direction] < Infinity; chunk = chunk.subarray(1000)) {
          await sleep(1e6 / rates[direction]);
          yield chunk.subarray(0, 1000);
        }
        yield chunk;
      }
    };
  const proxy = net.createServer((near) => {
    const far = net.connect(new URL(serverUrl).port, "127.0.0.1");
    Promise.all([pipeline(near, paced("up"), far), pipeline(far, paced("down"), near)]).catch(() => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const switchTo = (url) => {
    relay.serverUrl = url;
    relay.cut();
    relay.mend();
  };
  switchTo(`http://127.0.0.1:${proxy.address().port}`);
  await use(rates).finally(() => {
    switchTo(serverUrl);
    proxy.close();
  });
}

/** Makes the page ping, as it does when it comes to the front. */
const foreground = (page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

/** Returns a JPEG of 1200 by 800 pixels, with some noise to make it large. */
async function photo(page) {
  const url = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 1200, height: 800 });
    const pen = canvas.getContext("2d");
    for (let dot = 0; dot < 20_000; dot++) {
      pen.fillStyle = `hsl(${dot / 60} 70% ${Math.random() * 80}%)`;
      pen.fillRect(dot * 0.06, Math.random() * 800, 9, 9);
    }
    return canvas.toDataURL("image/jpeg");
  });
  return Buffer.from(url.split(",")[1], "base64");
}

const width = (image) => image.evaluate((element) => element.decode().then(() => element.naturalWidth));

phoneScenario("a slow link keeps its socket through long messages, and gets a photo only as it is shown", (page) =>
  withSlowLink(async (rates) => {
    await page.reload();
    await startSession(page);
    let sockets = 0;
    page.on("websocket", () => sockets++);
    const buffer = await photo(page);
    await page.locator("input[type=file]").setInputFiles({ name: "photo.jpg", mimeType: "image/jpeg", buffer });
    await page.getByAltText("Attachment 1").waitFor();
    rates.up = buffer.length / TRANSFER_SECONDS;
    await send(page, "Look at this");
    await foreground(page);
    await shows(page, "I see a picture.");
    await idle(page);
    rates.up = Infinity;
    assert.equal(sockets, 0);

    const fetched = [];
    const gate = new EventTarget();
    const opened = once(gate, "open");
    await page.route("**/attachments/**", async (route) => {
      fetched.push(route.request().url().endsWith("/preview") ? "preview" : "whole");
      await opened;
      await route.continue().catch(() => {}); // the page that asked may have gone
    });
    const url = page.url();
    await page.goto(new URL("healthz", url).href);
    await page.evaluate(() => new Promise((resolve) => (indexedDB.deleteDatabase("bridge:/:").onsuccess = resolve)));
    await page.goto(url);
    await shows(page, "I see a picture.");
    const picture = button(page, "Enlarge: Attachment");
    assert.equal(await width(picture.locator("img")), 128, "a thumbnail comes on the socket");
    await review(page, "thumbnail");
    await until(() => inStore(page, "previews", "count"));
    await page.goto(new URL("healthz", url).href);
    fetched.length = 0;
    const [socket] = await Promise.all([page.waitForEvent("websocket"), page.goto(url)]);
    assert.equal(await width(picture.locator("img")), 128, "and is kept");
    await page.locator(".composer select:enabled").first().waitFor();
    const before = await picture.boundingBox();
    gate.dispatchEvent(new Event("open"));
    await page.waitForFunction(() => document.querySelector(".enlarge img").naturalWidth === 512);
    assert.deepEqual(await picture.boundingBox(), before);
    const bubble = await page.locator(".bubble").boundingBox();
    assert.ok(before.x + before.width < bubble.x + bubble.width && before.width > 200, "it does not fit its bubble");
    assert.ok(Math.abs(before.width / before.height - 1.5) < 0.01, "it has lost its shape");
    assert.deepEqual(fetched, ["preview"]);
    await review(page, "preview");
    await picture.click();
    await page.waitForFunction(() => document.querySelector(".stage img")?.naturalWidth === 1200);
    await button(page.getByRole("dialog", { name: "Image" }), "Close").click();

    sockets = 0;
    const noise = randomBytes(36_000);
    await field(page).fill(`Pasted ${noise.toString("base64")}`);
    rates.down = noise.length / TRANSFER_SECONDS;
    const announced = socket.waitForEvent("framereceived", ({ payload }) => payload.includes("nextBytes"));
    await button(page, "Send").click();
    await announced;
    await foreground(page);
    await transcript(page).locator(".agent").nth(1).waitFor();
    await idle(page);
    assert.equal(sockets, 0);
  }),
);
