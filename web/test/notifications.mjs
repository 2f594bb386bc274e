import assert from "node:assert/strict";
import { PushService } from "./push-service.mjs";
import {
  base,
  button,
  desktopScenario,
  errand,
  newCode,
  phoneScenario,
  relay,
  review,
  sessionId,
  sidebar,
  startSession,
} from "./world.mjs";

const toggle = (page, checked) => page.getByRole("switch", { name: "Notify this device", checked });

async function openSheet(page) {
  await (await sidebar(page)).getByRole("button", { name: /^Notifications are/ }).click();
  await toggle(page).waitFor();
}

async function cannot(page, reason) {
  await openSheet(page);
  await page.getByText(reason).waitFor();
  assert.ok(await toggle(page, false).isDisabled());
}

/** Pairs a new browser, whose push service is the one returned. */
async function pairWithService(page) {
  const service = await new PushService().start();
  await service.standIn(page.context());
  await page.goto("about:blank");
  await page.goto(`${base}#pair=${await newCode()}`);
  await button(page, "Start session").waitFor();
  return service;
}

phoneScenario("notifications: plain HTTP and an iPhone's browser are told why not", async (page) => {
  await cannot(page, "only over HTTPS");
  await review(page, "notifications-insecure");
  await page.addInitScript(() => {
    Object.defineProperty(window, "isSecureContext", { value: true });
    Object.defineProperty(navigator, "userAgent", { value: "iPhone Safari" });
  });
  await page.reload();
  await cannot(page, "Add to Home Screen");
});

desktopScenario(
  "notifications: they are turned on and off, renewed when gone, and a refusal is explained",
  async (page) => {
    const service = await pairWithService(page);
    await page.context().grantPermissions([]);
    await page.reload();
    await cannot(page, "blocked for this site");
    await review(page, "notifications-denied");

    await page.context().grantPermissions(["notifications"]);
    await page.evaluate(() => {
      window.noService = true;
      dispatchEvent(new Event("focus"));
    });
    await toggle(page, false).click();
    await page.getByText("could not reach its push service").waitFor();
    await page.evaluate(() => delete window.noService);
    await toggle(page, false).click();
    await button(page, "Send a test").click();
    assert.match(await service.next(), /Notifications work/);
    await page.getByText("Sent.").waitFor();
    await review(page, "notifications");

    const endpoint = () => page.evaluate(() => localStorage.endpoint);
    const first = await endpoint();
    service.status = 410;
    await button(page, "Send a test").click();
    await page.getByText("410 Gone").waitFor();
    await toggle(page, false).waitFor();
    await page.reload();
    await button(page, "Notifications are on").click();
    assert.notEqual(await endpoint(), first);

    await toggle(page, true).click();
    await page.waitForFunction(() => !localStorage.endpoint);
    await toggle(page, false).waitFor();
  },
  { full: true },
);

desktopScenario(
  "notifications: a hidden or unreachable page gets one, and a tap opens the session",
  async (page) => {
    const service = await pairWithService(page);
    const context = page.context();
    await context.grantPermissions(["notifications"]);
    await openSheet(page);
    await toggle(page, false).click();
    await toggle(page, true).waitFor();
    await button(page, "Close").click();
    await startSession(page, "fake");
    const id = sessionId(page);
    const hide = (value) =>
      page.evaluate(
        (hidden) => Object.defineProperty(document, "hidden", { value: hidden, configurable: true }),
        value,
      );
    const answer = () =>
      page.evaluate(() => {
        const send = WebSocket.prototype.send;
        window.answered = new Promise((resolve) => {
          WebSocket.prototype.send = function (frame) {
            if (frame.includes('"looking"')) resolve(JSON.parse(frame).result);
            send.call(this, frame);
          };
        });
      });

    await answer();
    await page.mouse.move(600, 300);
    await errand("ask", "--session", id, "<b>Seen</b>");
    const { looking, idleMs } = await page.evaluate(() => window.answered);
    assert.ok(looking && idleMs >= 0);
    await hide(true);
    await errand("label", id, "--title", "<b>Hidden</b>");
    await errand("ask", "--session", id, "Again");
    const data = await service.next();
    assert.equal(JSON.parse(data).title, "<b>Hidden</b>");

    await hide(false);
    await page.getByRole("link", { name: "New session" }).first().click();
    const devtools = await context.newCDPSession(page);
    const registered = new Promise((resolve) =>
      devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [one] }) => one && resolve(one)),
    );
    await devtools.send("ServiceWorker.enable");
    const { registrationId } = await registered;
    const [worker] = context.serviceWorkers();
    const shown = async (count) => {
      for (const deadline = Date.now() + 60_000; Date.now() < deadline; ) {
        const all = await worker.evaluate(async () =>
          (await registration.getNotifications()).map(({ title, body }) => `${title}: ${body}`),
        );
        if (all.length === count) return all;
      }
      assert.fail(`there never were ${count} notifications`);
    };
    const push = async () => {
      // Listing notifications while one is being shown can make Chromium forget it.
      await worker.evaluate(() => {
        const show = ServiceWorkerRegistration.prototype.showNotification.bind(registration);
        self.showing = new Promise((resolve) => {
          registration.showNotification = (...args) => show(...args).then(resolve);
        });
      });
      await devtools.send("ServiceWorker.deliverPushMessage", { origin: new URL(base).origin, registrationId, data });
      await worker.evaluate(() => self.showing);
      assert.deepEqual(await shown(1), ["<b>Hidden</b>: Finished."]);
    };
    // Only a real tap may focus or open a window, so the worker's wish is recorded.
    const tap = () =>
      worker.evaluate(async () => {
        const [notification] = await registration.getNotifications();
        return new Promise((resolve) => {
          WindowClient.prototype.focus = async () => resolve("focus");
          clients.openWindow = async (url) => resolve(url);
          const event = new NotificationEvent("notificationclick", { notification });
          dispatchEvent(Object.assign(event, { waitUntil() {} }));
        });
      });
    await push();
    assert.equal(await tap(), "focus");
    await page.getByRole("heading", { name: "<b>Hidden</b>" }).waitFor();
    await shown(0);

    await page.goBack();
    await button(page, "Start session").waitFor();
    await push();
    await page.goForward();
    await shown(0);

    relay.deafen();
    await errand("ask", "--session", id, "Unheard");
    assert.equal(JSON.parse(await service.next()).pane_id, id);

    relay.cut(); // or the browser may reuse a connection that is deaf
    relay.mend();
    await page.goto(`${base}healthz`);
    await push();
    assert.equal(await tap(), `${base}#session=${id}`);
  },
  { full: true },
);
