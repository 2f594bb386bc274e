import assert from "node:assert/strict";
import { base, button, desktopScenario, errand, newCode, phone, review, scenario } from "./world.mjs";

scenario(
  "a typed code pairs once, and revoking ends the access",
  async (page) => {
    assert.equal(await page.evaluate(() => isSecureContext), !phone);
    for (const [entered, refusal] of [
      ["https://desk.example/#pair=AAAA-AAAA-AAAA", "That link is for https://desk.example/"],
      [`${base}#pair=AAAA-AAAA-AAAA`, "The code is wrong"],
    ]) {
      await page.getByLabel("Pairing code").fill(entered);
      await button(page, "Pair").click();
      await page.getByRole("alert").getByText(refusal).waitFor();
    }
    await review(page, "pairing");

    const code = await newCode();
    await page.getByLabel("Pairing code").fill(code.toLowerCase().replaceAll("-", ""));
    await page.getByLabel("Device name").fill("Sofa");
    await button(page, "Pair").click();
    await button(page, "Start session").waitFor();

    const { id } = JSON.parse(await errand("devices", "--json")).find(({ name }) => name === "Sofa");
    await errand("devices", "revoke", id);
    await page.getByText("This device's access was revoked.").waitFor();

    await page.goto("about:blank");
    await page.goto(`${base}#pair=${code}`);
    await page.getByRole("alert").waitFor();
    await page.waitForURL((url) => !url.href.includes(code));
  },
  { stranger: true },
);

desktopScenario(
  "the page can be installed",
  async (page) => {
    await page.goto("about:blank");
    await page.goto(`${base}#pair=${await newCode()}`);
    await button(page, "Start session").waitFor();
    const devtools = await page.context().newCDPSession(page);
    assert.deepEqual((await devtools.send("Page.getAppManifest")).errors, []);
    const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
    assert.deepEqual(
      installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"),
      [],
    );
  },
  { full: true },
);
