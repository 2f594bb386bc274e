// Times a start of the page at a long session's address, as after a tap on a notification, over a thin link.
// The browser is paired and has the page's files. Each time runs from the start of the navigation, in a new tab with no
// connection open, until after the first frame with the session's last line ("text"), with any picture of the photo
// above that line ("photo"), with its preview of 512 pixels ("sharp"), and with the session caught up ("current").
// Bytes are those of all connections until then, so they include the worker's look for a newer page.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { devices } from "../test/browser.mjs";
import { Throttle } from "./throttle.mjs";

const BYTES_PER_SECOND = 50_000;
const ROUND_TRIP_MS = 300;
/** Each has 1,000 updates, and ends with a photo and a line. */
const TURNS = 10;
const ROUNDS = 5;
const LAST_LINE = "That is the last photo.";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** Real text, which compresses as an agent's does. */
function textOf(folder, extension) {
  const names = readdirSync(join(root, folder)).filter((name) => name.endsWith(extension));
  return names.map((name) => readFileSync(join(root, folder, name), "utf8")).join("\n");
}

/** A JPEG of about 1 MB, with detail at every scale. It runs in the page. */
function drawPhoto() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 2_000, height: 1_500 });
  const context = canvas.getContext("2d");
  for (let i = 1; i <= 100_000; i++) {
    const side = 2_000 / Math.sqrt(i);
    context.fillStyle = `hsl(${Math.random() * 120} 40% ${Math.random() * 100}% / 0.4)`;
    context.fillRect(Math.random() * 2_000 - side / 2, Math.random() * 1_500 - side / 2, side, side);
  }
  return canvas.toDataURL("image/jpeg", 0.9).split(",")[1];
}

async function writeSession(page, run, dir) {
  const code = textOf("session", ".go");
  const words = textOf("docs", ".md").match(/\b[a-z]+\b[,.]? /g);
  const chunk = (content) => ({ sessionUpdate: "agent_message_chunk", content });
  const say = (text) => chunk({ type: "text", text });
  let session = [];
  for (let turn = 0, call = 0; turn < TURNS; turn++) {
    const updates = [];
    for (; updates.length < 998; call++) {
      const toolCallId = `call-${call}`;
      const content = [
        { type: "content", content: { type: "text", text: code.substr((call * 2_000) % code.length, 2_000) } },
      ];
      updates.push(
        { sessionUpdate: "tool_call", toolCallId, title: `Read part ${call}`, kind: "read", status: "in_progress" },
        { sessionUpdate: "tool_call_update", toolCallId, status: "completed", content },
        say(words.slice(call * 3, call * 3 + 12).join("")),
      );
    }
    updates.length = 998;
    updates.push(chunk({ type: "image", mimeType: "image/jpeg", data: await page.evaluate(drawPhoto) }));
    updates.push(say(turn === TURNS - 1 ? LAST_LINE : "More will follow."));
    const file = join(dir, "turn.jsonl");
    writeFileSync(file, updates.map((update) => JSON.stringify(update)).join("\n"));
    const { sessionId } = JSON.parse(run("ask", "--json", ...(turn ? session : ["--mode", "fake"]), `file ${file}`));
    session = ["--session", sessionId];
  }
  return session[1];
}

/** Reports the time since the navigation began, after the first frame with each of these. It runs in the page. */
function watchScreen(lastLine) {
  window.marks = 0;
  const photoWidth = () => [...document.querySelectorAll(".enlarge")].at(-1)?.querySelector("img")?.naturalWidth;
  const pending = {
    text: () => document.querySelector(".scroller")?.textContent.includes(lastLine),
    photo: photoWidth,
    sharp: () => photoWidth() >= 512,
    current: () => document.querySelector(".composer select:enabled"),
  };
  requestAnimationFrame(function check() {
    for (const [name, isShown] of Object.entries(pending)) {
      if (!isShown()) continue;
      delete pending[name];
      setTimeout(() => window.shown(name, performance.now()).then(() => window.marks++));
    }
    requestAnimationFrame(check);
  });
}

/** Counts those until the session is loaded: TCP's, the upgrade, and each request that waited for an answer. */
function countRoundTrips(socket, marks) {
  const sent = new Map();
  let answered = 2;
  socket.on("framesent", ({ payload }) => {
    const { id, method } = JSON.parse(payload);
    sent.set(id, answered + 1);
    if (method === "session/load") marks.load = { roundTrips: answered + 1 };
  });
  socket.on("framereceived", ({ payload }) => {
    answered = Math.max(answered, sent.get(JSON.parse(payload).id) ?? 0);
  });
}

/** Opens a tab with no connection left from before. */
async function visit(context, link, url) {
  const page = await context.newPage();
  const marks = {};
  await page.exposeFunction("shown", (name, ms) => {
    marks[name] = { ms, bytes: link.bytes };
  });
  await page.addInitScript(watchScreen, LAST_LINE);
  page.on("websocket", (socket) => countRoundTrips(socket, marks));
  link.reset();
  await page.goto(url, { waitUntil: "commit" });
  await page.waitForFunction(() => window.marks === 4, undefined, { timeout: 120_000 });
  await page.goto("about:blank");
  await page.close();
  return marks;
}

function print(what, visits) {
  const median = (name, field) => visits.map((marks) => marks[name][field]).sort((a, b) => a - b)[ROUNDS >> 1];
  const parts = ["text", "photo", "sharp", "current"].map(
    (name) => `${name} ${median(name, "ms").toFixed(0)} ms (${(median(name, "bytes") / 1000).toFixed(1)} KB)`,
  );
  console.log(
    `Last screen of ${TURNS * 1_000} updates on a thin link, ${what}: ${parts.join("; ")}; ${median("load", "roundTrips")} round trips to load`,
  );
}

export async function openingOnAThinLink(browser, run, dir) {
  const invitation = new URL(JSON.parse(run("pair", "--json")).url);
  const link = await new Throttle(BYTES_PER_SECOND, ROUND_TRIP_MS).start(invitation.port);
  const context = await browser.newContext(devices.phone);
  try {
    invitation.port = link.port;
    const page = await context.newPage();
    await page.goto(invitation.href);
    await page.getByRole("button", { name: "Start session" }).waitFor();
    await page.evaluate(() => navigator.serviceWorker.ready);
    await page.goto(`${invitation.origin}/healthz`); // of the same origin, but with no socket
    const url = `${invitation.origin}/#session=${await writeSession(page, run, dir)}`;
    const [unseen, seen] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      await page.evaluate(() => new Promise((resolve) => (indexedDB.deleteDatabase("bridge:/:").onsuccess = resolve)));
      unseen.push(await visit(context, link, url));
      seen.push(await visit(context, link, url));
    }
    print("not seen before", unseen);
    print("seen before", seen);
  } finally {
    await context.close();
    link.stop();
  }
}
