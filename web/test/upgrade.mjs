import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { Relay } from "./relay.mjs";
import { button, desktopScenario, newCode, relay } from "./world.mjs";

const buildOf = (page) => page.locator("meta[name=build]").getAttribute("content");

/** Serves Bridge's page as if it were another build, and passes on sockets as they are. */
async function otherBuild(serverUrl, build) {
  const server = http.createServer(async (request, response) => {
    const { authorization = "" } = request.headers;
    const original = await fetch(new URL(request.url, serverUrl), { headers: { authorization } });
    response.writeHead(original.status, { "Content-Type": original.headers.get("Content-Type") ?? "" });
    response.end((await original.text()).replaceAll(build, "next"));
  });
  server.on("upgrade", ({ url, headers }, near) => {
    http.get(new URL(url, serverUrl), { headers }).on("upgrade", ({ headers }, far) => {
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
      near.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
      near.on("error", () => far.destroy()).pipe(far);
      far.on("error", () => near.destroy()).pipe(near);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

desktopScenario(
  "an upgrade reaches a page that is stored, with all that a session needs",
  async (page) => {
    // An origin of its own, or the worker of the other tests' browser could find the other build.
    const { serverUrl } = relay;
    const link = await new Relay().start(serverUrl);
    page.context().on("close", () => link.stop());
    await page.goto(`http://127.0.0.1:${link.port}/#pair=${await newCode()}`);
    await button(page, "Start session").waitFor();
    await page.evaluate(() => navigator.serviceWorker.ready);
    const server = await otherBuild(serverUrl.replace(/^ws/, "http"), await buildOf(page));
    try {
      link.serverUrl = `http://127.0.0.1:${server.address().port}`;
      link.cut();
      link.mend();
      await page.getByText("This page has a new version.").waitFor();
      link.cut();
      await Promise.all([page.waitForEvent("load"), button(page, "Reload").click()]);
      assert.equal(await buildOf(page), "next");
      const stored = await page.evaluate(async () => {
        const cache = await caches.open((await caches.keys()).at(-1));
        return (await cache.keys()).map(({ url }) => url);
      });
      assert.match(stored.join(), /assets\/highlight-/);
    } finally {
      server.close();
    }
  },
  { stranger: true, otherOrigins: ["http://127.0.0.1:"] },
);
