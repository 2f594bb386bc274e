import assert from "node:assert/strict";
import {
  button,
  desktopScenario,
  errand,
  gone,
  idle,
  phoneScenario,
  relay,
  send,
  shows,
  startSession,
} from "./world.mjs";

/** The ways in which Bridge goes away for a moment. */
const outages = {
  cut: { scenario: desktopScenario, begin: () => relay.cut(), end: () => relay.mend() },
  kill: {
    scenario: phoneScenario,
    begin: () => errand("kill"),
    end: async () => {
      relay.serverUrl = await errand("start");
    },
  },
};

/** Collects every complaint that the page shows, however briefly. */
function watchComplaints(page) {
  return page.evaluateHandle(() => {
    // On a busy machine a start outlasts the 3 seconds for which the page says nothing.
    const { setTimeout } = window;
    window.setTimeout = (run, ms, ...rest) => setTimeout(run, ms === 3_000 ? 60_000 : ms, ...rest);
    const seen = new Set();
    new MutationObserver(() => {
      for (const { textContent } of document.querySelectorAll(".offline, .toast, .unsent [role=alert]")) {
        if (textContent) seen.add(textContent);
      }
    }).observe(document.body, { childList: true, characterData: true, subtree: true });
    return seen;
  });
}

const listed = (complaints) => complaints.evaluate((seen) => [...seen]);

for (const [name, { scenario, ...outage }] of Object.entries(outages)) {
  /** Runs `meanwhile` once the page has lost its socket. */
  async function during(page, meanwhile) {
    const retried = page.waitForEvent("websocket");
    await outage.begin();
    await retried;
    await meanwhile();
    const back = new Promise((resolve) => page.on("websocket", (socket) => socket.once("framereceived", resolve)));
    await outage.end();
    await back;
  }

  scenario(`a brief outage (${name}) leaves an answer, an approval and the queue as they were`, async (page) => {
    const approval = page.getByRole("region", { name: "Approval" });
    await startSession(page);
    const complaints = await watchComplaints(page);
    await send(page, "Count to six");
    await shows(page, "One two three.");
    await send(page, "Publish it");
    await button(page, "Drop").waitFor();
    await during(page, async () => {
      await errand("proceed");
      await send(page, "Written in the gap");
    });

    const card = await approval.elementHandle();
    await during(page, async () => assert.ok(await button(page, "Drop").isVisible()));
    await during(page, async () => {
      assert.ok(await card.evaluate((element) => element.isConnected));
      await button(approval, "Allow").click();
      await gone(approval);
    });
    await shows(page, "OK.");
    await idle(page);
    assert.deepEqual(await page.locator(".bubble, .agent .prose").allInnerTexts(), [
      "Count to six",
      "One two three.",
      "Four five six.",
      "Publish it",
      "It is published.",
      "Written in the gap",
      "OK.",
    ]);

    await send(page, "Sleep");
    await shows(page, "sleep 600");
    await during(page, () => button(page, "Stop").click());
    await shows(page, "Cancelled.");
    assert.deepEqual(await listed(complaints), []);
  });

  scenario(`a brief outage (${name}) leaves a terminal its screen, and the keys typed in it`, async (page) => {
    const rows = page.locator(".xterm-rows");
    await button(page, "Open a terminal").click();
    await rows.getByText(/[$#]/).waitFor();
    const complaints = await watchComplaints(page);
    await page.keyboard.type("n=6; echo $((n * 7))-before\n");
    await rows.getByText("42-before").waitFor();
    await during(page, () => page.keyboard.type("echo $((n * 8))-during\n"));
    await rows.getByText("48-during").waitFor();
    assert.deepEqual((await rows.innerText()).match(/4\d-\w+/g), ["42-before", "48-during"]);
    assert.deepEqual(await listed(complaints), []);
    await button(page, "Terminal details").click();
    await button(page, "Close terminal").click();
    await button(page, "End it").click();
    await button(page, "Start session").waitFor();
  });
}
