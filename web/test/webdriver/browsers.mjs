// Starts WebKit or Firefox under its WebDriver server. Playwright can drive only its own builds of them.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { setTimeout } from "node:timers/promises";
import { BrowsingContext, Builder } from "selenium-webdriver";
import { findFreePort } from "selenium-webdriver/net/portprober.js";
import { DriverService } from "selenium-webdriver/remote/index.js";

const { WEB_ENGINE, WEB_BROWSER, WEB_DRIVER } = process.env;
const START_MS = 120_000;

/** Beside what geckodriver turns off by itself, such as updates and telemetry. */
const FIREFOX_PREFS = {
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disablePrefetch": true,
  "network.trr.mode": 5,
  "network.proxy.allow_bypass": false,
  "network.proxy.failover_direct": false,
  "dom.push.connection.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  // These only save work.
  "dom.ipc.processPrelaunch.enabled": false,
  "fission.autostart": false,
  "ui.prefersReducedMotion": 1,
};

/**
 * MiniBrowser 2.50 dies of SIGSEGV in a few starts of a hundred, before it has a page, and its driver then waits for
 * ever. So it is started again. A later crash still fails the test, since the driver has lost its session by then.
 */
const START_MINIBROWSER = `for _ in 1 2 3; do
  /usr/lib/*/webkit2gtk-4.1/MiniBrowser --automation
  [ $? = 139 ] || break
done`;

const engines = {
  firefox: {
    args: ["--websocket-port=0"],
    capabilities: {
      browserName: "firefox",
      webSocketUrl: true,
      "moz:firefoxOptions": { binary: WEB_BROWSER, args: ["-headless"], prefs: FIREFOX_PREFS },
    },
    // Its window cannot be as narrow as a phone.
    async resize(driver, width, height) {
      const tab = await BrowsingContext(driver, { browsingContextId: await driver.getWindowHandle() });
      await tab.setViewport(width, height);
    },
  },
  webkit: {
    capabilities: {
      browserName: "MiniBrowser",
      "webkitgtk:browserOptions": { binary: "/bin/sh", args: ["-c", START_MINIBROWSER] },
    },
    resize: (driver, width, height) => driver.manage().window().setRect({ width, height }),
  },
};

/** A proxy that refuses everything, so that the browser reaches only loopback. */
async function startDeadEnd() {
  const server = http.createServer((_, response) => response.writeHead(403).end());
  server.on("connect", (_, socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const address = `127.0.0.1:${server.address().port}`;
  return { proxyType: "manual", httpProxy: address, sslProxy: address, noProxy: ["127.0.0.1"] };
}

export async function launch() {
  const { args = [], capabilities, resize } = engines[WEB_ENGINE];
  const port = await findFreePort();
  const stdio = ["ignore", "ignore", "inherit"];
  const service = new DriverService(WEB_DRIVER, {
    hostname: "127.0.0.1",
    port,
    args: [`--port=${port}`, ...args],
    stdio,
  });
  const starting = new Builder()
    .usingServer(await service.start(START_MS))
    .withCapabilities({ ...capabilities, proxy: await startDeadEnd() })
    .build();
  const driver = await Promise.race([starting, setTimeout(START_MS, undefined, { ref: false })]);
  assert.ok(driver, `${WEB_DRIVER} did not start the browser`);
  return {
    driver,
    resize: (width, height) => resize(driver, width, height),
    quit: () => driver.quit().finally(() => service.kill()),
  };
}
