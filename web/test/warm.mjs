import assert from "node:assert/strict";
import { desktopScenario, field, setAccess, startSession } from "./world.mjs";

desktopScenario(
  "warm: typing starts the agent, and again under new settings; a restored draft does not",
  async (page) => {
    await startSession(page);
    await field(page).fill("A draft");
    const sent = [];
    const opened = page.waitForEvent("websocket");
    page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(JSON.parse(payload).method)));
    await page.reload();
    const socket = await opened;
    const started = () => socket.waitForEvent("framereceived", ({ payload }) => payload.includes('"started":true'));
    const requests = () => sent.filter((method) => method === "_bridge/session/warm").length;

    await setAccess(page, "read-only", "Read only");
    assert.equal(await field(page).inputValue(), "A draft");
    assert.equal(requests(), 0);

    await Promise.all([started(), field(page).pressSequentially(" goes on")]);
    assert.ok(requests() < 3, "not every key makes a request");
    await Promise.all([started(), setAccess(page, "workspace", "Workspace")]);
  },
);
