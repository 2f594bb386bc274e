// Two real servers in one page. The errand "second" reaches the one that does not serve it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runnerImport } from "vite";
import { PushService } from "./push-service.mjs";
import { Relay } from "./relay.mjs";
import {
  base,
  button,
  desktopScenario,
  errand,
  field,
  gone,
  idle,
  newCode,
  phoneScenario,
  relay,
  review,
  send,
  sessionId,
  shows,
  sidebar,
  startSession,
  transcript,
} from "./world.mjs";

/** The network on the way to the second server, and its address. */
let far;
let host;
const second = (...args) => errand("second", ...args);
const secondLink = async () => `http://${host}/#pair=${JSON.parse(await second("pair", "--json")).code}`;
const devicesOf = async (computer) => JSON.parse(await computer("devices", "--json"));
const row = (scope, text) => scope.getByRole("listitem").filter({ hasText: text });
const trouble = (scope) => scope.getByRole("list", { name: "Computers with trouble" });
const options = { stranger: true, otherOrigins: ["http://127.0.0.1:"] };

async function startSecond() {
  far.serverUrl = await second("start");
}

async function openComputers(page) {
  await (await sidebar(page)).getByRole("link", { name: "Computers", exact: true }).click();
  await page.getByLabel("Link or address").waitFor();
}

async function pair(page, link, name = "") {
  await page.getByLabel("Link or address").fill(link);
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.getByRole("button", { name: /^Pair with/ }).click();
}

async function pairBoth(page) {
  far = await new Relay().start();
  host = `127.0.0.1:${far.port}`;
  page.context().on("close", () => far.stop());
  await startSecond();
  await page.goto("about:blank");
  await page.goto(`${base}#pair=${await newCode()}`);
  await button(page, "Start session").waitFor();
  await openComputers(page);
  await pair(page, await secondLink(), "Attic");
  await row(page, "Attic").getByText("Connected").waitFor();
}

async function unpair(page, name) {
  await button(page, `Details of ${name}`).click();
  await button(page, "Unpair…").click();
  await button(page, "Unpair").click();
  await gone(button(page, `Details of ${name}`));
}

test("computers: an address is read as people enter it, a code stays with its computer, and mixed content is known", async () => {
  const { module } = await runnerImport("./src/net/invitation.ts", { configFile: false, logLevel: "error" });
  const page = new URL("https://laptop.example/");
  for (const [entered, expected] of Object.entries({
    " https://Desk.example/bridge#pair=AB-CD ": "https://desk.example/bridge/ AB-CD false",
    "desk:9099": "https://desk:9099/  false",
    "ws://192.168.1.20:9099/acp": "http://192.168.1.20:9099/  true",
    "http://127.0.0.1.example/?token=x": "http://127.0.0.1.example/  true",
    "http://localhost:9099": "http://localhost:9099/  false",
    "https://desk.example@elsewhere.example/": undefined,
    "file:///etc": undefined,
    "": undefined,
  })) {
    const read = module.parseInvitation(entered, page);
    assert.equal(read && `${read.address} ${read.code} ${module.isMixedContent(read.address, page)}`, expected);
  }

  for (const entered of [" AB-CD ", "https://laptop.example/#pair=AB-CD", "laptop.example#pair=AB-CD"])
    assert.equal(module.codeFor(page, entered), "AB-CD");
  for (const other of ["https://desk.example/", "https://laptop.example:9099/", "https://laptop.example/desk/"])
    assert.throws(() => module.codeFor(page, `${other}#pair=AB-CD`), /That link is for/);
  assert.throws(() => module.codeFor(page, "https://desk.example/?token=x"), /neither/);
});

phoneScenario(
  "computers: two work at once, while one is killed and comes back",
  async (page) => {
    const portsByToken = new Map();
    page.on("request", (request) => {
      const { authorization } = request.headers();
      if (authorization)
        portsByToken.set(authorization, new Set(portsByToken.get(authorization)).add(new URL(request.url()).port));
    });
    await pairBoth(page);

    // Neither a second link nor another address doubles a computer, or leaves a token behind.
    await pair(page, await secondLink());
    await page.getByText("already paired, as “Attic”").waitFor();
    const before = (await devicesOf(errand)).length;
    const revoked = page.waitForEvent("websocket").then(() => page.waitForEvent("websocket"));
    await pair(page, `http://127.0.0.1:${relay.port}/#pair=${await newCode()}`);
    await page.getByText("That is the computer that serves this page.").waitFor();
    const revoking = await revoked;
    if (!revoking.isClosed()) await revoking.waitForEvent("close");
    assert.equal((await devicesOf(errand)).length, before);
    await page
      .getByRole("button", { name: /^Details of/ })
      .first()
      .click();
    await page.getByRole("dialog").getByLabel("Name").fill("Laptop");
    await review(page, "computer");
    await button(page, "Save").click();
    await row(page, "Laptop").waitFor();
    await review(page, "computers");

    await (await sidebar(page)).getByRole("link", { name: "New session" }).first().click();
    await startSession(page);
    await send(page, "Quince on the laptop");
    await shows(page, "OK.");
    await field(page).fill("A draft for the laptop");
    const released = `${base}#session=${sessionId(page)}`;
    assert.equal(page.url(), released);

    await (await sidebar(page)).getByRole("link", { name: "New session" }).first().click();
    await page.getByRole("radio", { name: "Attic" }).check();
    await button(page, "Start session").waitFor();
    await review(page, "computers-new");
    await startSession(page);
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "shot.png", mimeType: "image/png", buffer: await page.screenshot() });
    await page.getByRole("button", { name: /^Remove/ }).waitFor();
    await send(page, "Quince in the attic");
    await shows(page, "I see a picture.");
    await idle(page);
    await send(page, "Count to six");
    await shows(page, "One two three.");
    const inAttic = page.url();
    assert.match(await second("sessions"), new RegExp(sessionId(page)));

    await second("kill");
    await page.getByText("Attic is out of reach").waitFor();
    const sockets = [];
    page.on("websocket", (socket) => socket.url().includes(host) && sockets.push(socket.url()));
    const probed = page.waitForEvent("requestfailed", (request) => request.url().startsWith(`http://${host}/healthz`));
    await send(page, "Written while it was away");
    await errand("proceed");
    let list = await sidebar(page);
    await row(trouble(list), "Attic").getByText("Out of reach").waitFor();
    await row(list, "Quince in the attic").getByText("Attic ·").waitFor();
    await review(page, "computers-list");
    await button(list, "Usage").click();
    const usage = page.getByRole("dialog", { name: "Usage" });
    await usage.getByText("Attic is out of reach").waitFor();
    await usage.getByRole("radio", { name: "Laptop" }).check();
    assert.equal(
      await usage.getByRole("link", { name: "Quince on the laptop" }).evaluate(({ href }) => href),
      released,
    );
    await button(usage, "Close").click();
    await list.getByRole("searchbox").fill("Quince");
    await list.getByText("Attic: Search needs a connection.").waitFor();
    await list.getByRole("link", { name: /Quince on the laptop.*Laptop/ }).click();
    assert.equal(await field(page).inputValue(), "A draft for the laptop");
    await send(page, "Publish it");
    await button(page.getByRole("region", { name: "Approval" }), "Allow").click();
    await shows(page, "It is published.");
    await probed;
    assert.deepEqual(sockets, [], "failed sockets would make Chromium delay those to the laptop");

    // Another Bridge at its address gets no token.
    far.serverUrl = relay.serverUrl;
    list = await sidebar(page);
    await row(trouble(list), "Attic").getByText("Address taken").waitFor();
    assert.deepEqual(sockets, []);

    await startSecond();
    const hit = list.getByRole("link", { name: /Quince in the attic.*Attic/ });
    await hit.waitFor();
    await gone(trouble(list));
    await review(page, "computers-search");
    await list.getByRole("searchbox").fill("");

    // The computer that served the page holds up nothing either.
    await page.goto("about:blank");
    await page.goto(inAttic);
    await shows(page, "Four five six.");
    await page.waitForFunction(
      (image) => image.naturalWidth > 128, // not the thumbnail, which needs no fetch from another origin
      await transcript(page)
        .getByRole("button", { name: /^Enlarge/ })
        .locator("img")
        .elementHandle(),
    );
    await shows(page, "OK.");
    assert.equal(await transcript(page).getByText("Written while it was away").count(), 1);
    relay.cut();
    await send(page, "Without the laptop");
    await transcript(page).getByText("OK.").nth(1).waitFor();
    await button(page, "Changes").click(); // whose code comes from the laptop
    await button(page.getByRole("dialog", { name: "Changes" }), "Close").click();
    await row(trouble(await sidebar(page)), "Laptop").waitFor();
    relay.mend();
    assert.deepEqual(
      [...portsByToken.values()].map(({ size }) => size),
      [1, 1],
      "each token goes to one computer",
    );

    // A link alone adds nothing.
    await page.goto(`${base}#computer=stranger.example&pair=AAAA-AAAA-AAAA`);
    await page.getByText("a computer that is not paired here").waitFor();
    await page.goto(released);
    await shows(page, "It is published.");

    await second("devices", "revoke", (await devicesOf(second))[0].id);
    await row(trouble(await sidebar(page)), "Attic")
      .getByText("Revoked")
      .click();
    await page.getByRole("link", { name: "Pair again" }).click();
    await page.getByLabel("Pairing code").fill(`${base}#pair=AAAA-AAAA-AAAA`);
    await page.getByRole("button", { name: /^Pair with/ }).click();
    await page.getByText(`That link is for ${base}`).waitFor();
    await page.getByLabel("Pairing code").fill(await secondLink());
    await review(page, "computers-revoked");
    await page.getByRole("button", { name: /^Pair with/ }).click();
    await button(page, "Open a terminal").click();
    await page.locator(".xterm-rows").getByText(/[$#]/).waitFor();
    assert.match(await second("status", "--json"), /"terminal"/);

    await openComputers(page);
    const leaving = page.waitForEvent("websocket").then((socket) => socket.waitForEvent("close"));
    await unpair(page, "Attic");
    await leaving;
    assert.deepEqual(await devicesOf(second), []);
    const kept = await page.evaluate(() => Object.keys({ ...localStorage, ...sessionStorage }));
    assert.deepEqual(
      kept.filter((key) => key.includes(far.port)),
      [],
    );
  },
  options,
);

desktopScenario(
  "computers: a notification opens the right one, and another version is marked",
  async (page) => {
    const context = page.context();
    const service = await new PushService().start();
    await service.standIn(context);
    await context.grantPermissions(["notifications"]);
    await pairBoth(page);
    await button(page, "Notifications are off").click();
    for (const index of [0, 1]) {
      await page.getByRole("switch").nth(index).click();
      await page.getByRole("switch", { checked: true }).nth(index).waitFor();
    }
    await review(page, "computers-notifications");
    await button(page, "Close").click();

    const id = (await second("ask", "--detach", "Tell me when")).trim();
    const data = await service.next();
    // The same id on another computer, as after a restored backup, is another session.
    await page.goto(`${base}#session=${id}`);
    await page.getByRole("link", { name: "Start a new one" }).waitFor();
    await row(page.getByRole("list", { name: "Finished" }), "Tell me when").waitFor();
    const worker = context.serviceWorkers().find((one) => one.url().includes("Attic"));
    assert.equal(await worker.evaluate(() => registration.scope), `${base}computers/${host}/`);
    const title = await worker.evaluate(
      (data) =>
        new Promise((resolve) => {
          WindowClient.prototype.focus = async () => {}; // only a real tap may
          const push = new PushEvent("push", { data });
          const tap = async (showing) => {
            await showing;
            const [notification] = await registration.getNotifications();
            dispatchEvent(
              Object.assign(new NotificationEvent("notificationclick", { notification }), { waitUntil() {} }),
            );
            return notification.title;
          };
          dispatchEvent(Object.assign(push, { waitUntil: (showing) => resolve(tap(showing)) }));
        }),
      data,
    );
    assert.equal(title, "Attic: Tell me when");
    await shows(page, "OK.");
    assert.equal(page.url(), `${base}#${new URLSearchParams({ computer: host, session: id })}`);

    const tab = await context.newPage();
    await tab.routeWebSocket(`ws://${host}/acp`, (near) =>
      near.connectToServer().onMessage((frame) => near.send(frame.replace('"_bridge/usage",', ""))),
    );
    await tab.goto(page.url());
    await row(trouble(tab), "Attic").getByText("Older version").waitFor();
    await review(tab, "computers-list");

    // A prompt that waits is sent by whichever tab is there when its computer is back.
    far.cut();
    await page.getByText("Attic is out of reach").waitFor();
    await send(page, "From a tab that left");
    await shows(page, "Will be sent when Attic is back");
    await page.goto("about:blank");
    far.mend();
    await transcript(tab).getByText("OK.").nth(1).waitFor();
    await page.goBack();

    // Unpairing takes each tab's drafts, also those of a tab that is elsewhere at the time.
    const drafts = async () =>
      (await tab.evaluate(() => Object.values(sessionStorage))).filter((value) => /Draft/.test(value));
    await field(tab).fill("Draft for the attic");
    await tab.getByRole("link", { name: "New session" }).first().click();
    await tab.getByRole("radio").first().check();
    await startSession(tab);
    await field(tab).fill("Draft for the laptop");
    await tab.goto("about:blank");

    far.cut();
    await openComputers(page);
    await unpair(page, "Attic");
    await page.getByText("still lists this device").waitFor();
    await tab.goBack();
    await field(tab).waitFor();
    assert.deepEqual(await drafts(), ['"Draft for the laptop"']);
    await page.evaluate(async () => {
      for (const deadline = Date.now() + 60_000; (await navigator.serviceWorker.getRegistrations()).length > 1; )
        if (Date.now() > deadline) throw new Error("its registration stayed");
    });
    await page
      .getByRole("main")
      .getByRole("button", { name: /^Details of/ })
      .click();
    await button(page, "Unpair…").click();
    await button(page, "Unpair").click();
    await tab.getByText("Pair this device").waitFor();
    await tab.waitForFunction(() => !Object.values(sessionStorage).some((value) => /Draft/.test(value)));
  },
  { ...options, full: true },
);
