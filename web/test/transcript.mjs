import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import {
  button,
  copy,
  desktopScenario,
  errand,
  field,
  gone,
  idle,
  phoneScenario,
  review,
  scenario,
  send,
  sessionId,
  shows,
  startSession,
  transcript,
} from "./world.mjs";

const inspector = (page) => page.getByLabel("Inspector", { exact: true });

/** Reads the clipboard as a user would, by pasting. */
async function pasted(page) {
  await field(page).fill("");
  await field(page).press("ControlOrMeta+v");
  return field(page).inputValue();
}

async function exported(page, format) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, format).click()]);
  return readFile(await download.path(), "utf8");
}

scenario("a turn's transcript, inspector, raw timeline and export", async (page) => {
  await startSession(page, "codex");
  await page.getByLabel("Mode", { exact: true }).selectOption("codex-live");
  await review(page, "empty");
  await send(page, "Uploads fail on a slow network. Can you fix it?");
  await page.locator(".agent .hljs-keyword").first().waitFor();
  await idle(page);

  const boxes = [".transcript", ".column", ".bubble", ".agent"].map((selector) =>
    page.locator(selector).first().boundingBox(),
  );
  const [view, column, bubble, answer] = await Promise.all(boxes);
  assert.ok(Math.abs(column.x + column.width / 2 - (view.x + view.width / 2)) < 2, "the column is centred");
  assert.ok(
    bubble.x > answer.x && Math.abs(bubble.x + bubble.width - (answer.x + answer.width)) < 2,
    "the bubble is on the right",
  );
  assert.equal(
    await page.locator(".agent").evaluate((row) => getComputedStyle(row).backgroundColor),
    "rgba(0, 0, 0, 0)",
  );
  assert.doesNotMatch(await transcript(page).innerText(), /codex-live|current_mode|no retry would/);
  assert.match(await page.locator(".diff .removed").innerText(), /await send\(file\)/);
  assert.equal(await page.locator(".diff .added").count(), 2);
  await shows(page, "2 of 2 done");
  await page.getByRole("img", { name: /^Context: 110 of/ }).waitFor();
  await review(page, "transcript");
  await page.getByText("Thinking").click();
  await shows(page, "no retry would explain it");
  await page.getByText("Thinking").click();

  await page.getByRole("button", { name: /grep -rn/ }).click();
  const details = await inspector(page).innerText();
  for (const part of [/exec_command/, /call_\d+/, /Completed/, /upload\.ts:2/, /{\n {2}"exit_code": 0\n}/])
    assert.match(details, part);
  await review(page, "inspector");
  for (const [part, copied] of [
    ["arguments", /^{\n {2}"command": "grep -rn send shop\/src"\n}$/],
    ["output", /upload\.ts:2/],
  ]) {
    await copy(page, part);
    await button(inspector(page), "Close").click();
    assert.match(await pasted(page), copied);
    await page.getByRole("button", { name: /grep -rn/ }).click();
  }
  await page.keyboard.press("Escape");
  await gone(inspector(page));
  await field(page).fill("");

  await button(page, "Raw timeline").click();
  await shows(page, "current_mode_update");
  const seqs = (await page.locator(".raw .seq").allInnerTexts()).map((range) => range.split("–").map(Number));
  for (const [i, [first]] of seqs.entries()) assert.equal(first, (seqs[i - 1]?.at(-1) ?? 0) + 1);
  const kinds = await page.locator(".raw b").allInnerTexts();
  await review(page, "raw");

  await button(page, "Session details").click();
  await review(page, "details");
  const json = JSON.stringify(JSON.parse(await exported(page, "JSON")));
  const stored = [...json.matchAll(/"sessionUpdate":"(\w+)"/g)].map((match) => match[1]);
  const withoutChunks = (list) => list.filter((kind) => !kind.endsWith("_chunk"));
  assert.deepEqual(withoutChunks(stored), withoutChunks(kinds));
  assert.deepEqual(new Set(stored), new Set(kinds));
  assert.match(await exported(page, "Markdown"), /Uploads fail.*grep -rn send.*three attempts/s);
});

phoneScenario("hostile text stays text, and a huge output is shown on request", async (page) => {
  await startSession(page);
  await send(page, 'Hostile <img src=x onerror="window.hacked=1">');
  await shows(page, "The end.");
  await page.locator(".agent .hljs-tag").first().waitFor();
  await page.getByRole("button", { name: /^echo/ }).click();
  for (const place of [page.locator(".agent"), page.locator(".diff"), inspector(page), page.locator("h1")]) {
    assert.match(await place.innerText(), /<img src=x onerror=/);
  }
  assert.equal(await page.locator("#app :is(script, [onerror], img:not([src='icon.svg']))").count(), 0);
  const links = await transcript(page)
    .locator("a")
    .evaluateAll((all) => all.map((link) => link.href));
  assert.deepEqual(links, ["http://127.0.0.1:1/pixel.png"]);
  assert.equal(await page.evaluate(() => window.hacked), undefined);
  await page.keyboard.press("Escape");

  await send(page, "Flood");
  await shows(page, "That was a lot.");
  await page.getByRole("button", { name: /^seq/ }).click();
  const left = async () => Number((await inspector(page).locator(".more").innerText()).replace(/\D/g, ""));
  assert.ok((await left()) < 70_000);
  await button(page, "Load the full output").click();
  await gone(button(page, "Load the full output"));
  assert.ok((await left()) > 500_000);
});

desktopScenario(
  "a message longer than a page of the log opens whole, and megabytes leave the page usable",
  async (page) => {
    await startSession(page, "fake");
    const chunk = (text) =>
      JSON.stringify({ sessionUpdate: "agent_message_chunk", messageId: "m", content: { type: "text", text } });
    const usage = JSON.stringify({ sessionUpdate: "usage_update", used: 1, size: 2 });
    // The other updates keep the chunks from being stored as one.
    const lines = Array.from({ length: 300 }, () => `${chunk("a line\n")}\n${usage}`);
    await errand(
      "ask",
      "--session",
      sessionId(page),
      `send ${[chunk("```text\n"), ...lines, chunk("```\n\nAfter the **code**.")].join("\n")}`,
    );
    await page.reload();
    await page.locator(".agent strong", { hasText: "code" }).waitFor();
    assert.equal((await page.locator(".agent pre").innerText()).split("a line").length - 1, 300);

    await send(page, `chunks 2000 ${" *word*".repeat(150)}`);
    await shows(page, "1999");
    await send(page, "output 8000000");
    await page.getByRole("button", { name: /^Call/ }).click();
    await button(page, "Load the full output").click();
    await inspector(page).getByText("7,980,000 characters left").waitFor();
  },
);
