import assert from "node:assert/strict";
import { base, button, phoneScenario, review, sidebar } from "./world.mjs";

phoneScenario("an installed app with storage of its own is paired by a code from the page", async (page) => {
  await button(await sidebar(page), "Pair an app or a device").click();
  await button(page, "Show a code").click();
  const code = await page.getByLabel("Pairing code").innerText();
  await review(page, "invite");

  const context = await page.context().browser().newContext({ viewport: page.viewportSize() });
  try {
    await context.addInitScript(() => {
      const match = matchMedia;
      window.matchMedia = (query) => match(query.replace("standalone", "browser"));
    });
    const app = await context.newPage();
    await app.goto(base);
    await app.getByText("This app does not share your browser's pairing.").waitFor();
    await review(app, "pairing-app");
    assert.match(await app.getByLabel("Device name").inputValue(), /^App on /);
    await app.getByLabel("Pairing code").fill(code);
    await button(app, "Pair").click();
    await button(app, "Start session").waitFor();
  } finally {
    await context.close();
  }
});
