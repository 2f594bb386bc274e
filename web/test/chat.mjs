import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  button,
  errand,
  field,
  gone,
  idle,
  phone,
  review,
  scenario,
  send,
  setAccess,
  shows,
  startSession,
  transcript,
} from "./world.mjs";

const queue = (page) => page.getByRole("list", { name: "Waiting prompts" });

/** Two clicks at one point, with a render between them, whatever control is there by then. */
async function doubleTap(control) {
  await control.click({ trial: true });
  await control.evaluate(async (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    for (const wait of [200, 0]) {
      document
        .elementFromPoint(x + width / 2, y + height / 2)
        .closest("button")
        ?.click();
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  });
}

async function assertInView(page, locator) {
  const { y, height } = await locator.boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height, `${locator} spans ${y} to ${y + height}`);
}

scenario("chat: a queue is edited and moved, a double tap acts once, and a stop loses no text", async (page) => {
  await startSession(page);
  await send(page, "Sleep on it");
  await shows(page, "Running");
  const long = `First, ${"check every case of the parser, ".repeat(12)}and that is all.`;
  for (const text of ["Unwanted", long, "Second", "Third"]) {
    await field(page).fill(text);
    await doubleTap(button(page, "Queue"));
    await queue(page).getByText(text.slice(0, 20)).waitFor();
  }
  await doubleTap(button(page, "Drop").first());
  await shows(page, "Dropped 1 waiting prompt");
  await button(page, "Move up").last().click();
  await queue(page).locator("li:last-child", { hasText: "Second" }).waitFor();

  await queue(page).getByText("First,").click();
  const editor = page.getByRole("textbox", { name: "Prompt" });
  assert.equal(await editor.inputValue(), long);
  await review(page, "queued-prompt");
  await editor.fill("First, briefly");
  await doubleTap(button(page, "Save"));
  await gone(editor);
  await page.reload();
  await queue(page).waitFor();
  assert.deepEqual(await queue(page).locator(".title").allInnerTexts(), ["First, briefly", "Third", "Second"]);

  const size = page.viewportSize();
  await page.setViewportSize({ width: size.width, height: 380 }); // as with a keyboard up
  await field(page).fill("A line\n".repeat(12));
  await page.locator("input[type=file]").setInputFiles("public/icon.png");
  await page.getByAltText("Attachment 1").waitFor();
  await assertInView(page, page.locator(".composer"));
  await review(page, "keyboard");
  await page.setViewportSize(size);
  await button(page, "Remove image").click();

  await field(page).fill("Mind the tests");
  await button(page, "Steer").click();
  await shows(page, "Mind the tests");
  await button(page, "Stop").click();
  await idle(page);
  await page.reload();
  await transcript(page).locator(".status", { hasText: "Stopped" }).first().waitFor(); // on a slow machine the model asks twice
  await review(page, "stopped");
  for (const text of ["Mind the tests", "First, briefly"]) {
    await button(page.locator(".row", { hasText: text }), "Use again").dblclick();
  }
  assert.equal(await field(page).inputValue(), "First, briefly\n\nMind the tests");
});

scenario("chat: any file is attached, a rich answer is readable, and Codex alone offers no Steer", async (page) => {
  await startSession(page, "codex");
  await page.locator("input[type=file]").setInputFiles([
    { name: "Q3 notes.txt", mimeType: "text/plain", buffer: Buffer.from("Buy quinces.") },
    { name: "broken.png", mimeType: "image/png", buffer: Buffer.from([0, 255]) },
    { name: "icon.png", mimeType: "image/png", buffer: readFileSync("public/icon.png") },
  ]);
  await page.getByAltText("Attachment 3").waitFor();
  await page.locator("input[type=file]").evaluate((input) => {
    const chosen = new DataTransfer();
    chosen.items.add(new File([new Uint8Array(21 << 20)], "huge.zip"));
    input.files = chosen.files;
    input.dispatchEvent(new Event("change"));
  });
  await page.getByText(/Could not attach huge\.zip.*20 MiB/).waitFor();
  await button(page, "Dismiss").click();
  await review(page, "attached");
  await send(page, "Report on these");
  await shows(page, "That is the report.");
  await idle(page);
  assert.match(await errand("sent", "Report on these"), /Buy quinces.*broken\.png/s);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(transcript(page), "Q3 notes.txt").click(),
  ]);
  assert.equal(readFileSync(await download.path(), "utf8"), "Buy quinces.");

  const boxes = await transcript(page).getByRole("checkbox").all();
  assert.deepEqual(await Promise.all(boxes.map((box) => box.isChecked())), [true, false]);
  const spare = await page.locator(".prose ol").evaluate((list) => {
    const pen = document.createElement("canvas").getContext("2d");
    const style = getComputedStyle(list);
    pen.font = `${style.fontSize} ${style.fontFamily}`;
    return Number.parseFloat(style.paddingLeft) - pen.measureText("100. ").width;
  });
  assert.ok(spare >= 0, `the numbers lack ${-spare} pixels`);
  assert.ok((await page.getByRole("cell", { name: /^Retries/ }).boundingBox()).height < 80, "a cell is squeezed");
  await transcript(page).getByRole("link", { name: "the source" }).waitFor();
  await shows(page, "That is the report.");
  await page.getByText("That is the report.").scrollIntoViewIfNeeded();
  await review(page, "rich-answer");

  const picture = button(page, "Enlarge: Attachment");
  const small = await picture.boundingBox();
  await picture.click();
  const viewer = page.getByRole("dialog", { name: "Image" });
  assert.ok((await viewer.locator("img").boundingBox()).width > small.width);
  await review(page, "image");
  await button(viewer, "Close").click();

  await send(page, "Sleep on it");
  await field(page).fill("More");
  await button(page, "Queue").waitFor();
  assert.equal(await button(page, "Steer").count(), 0);
  await button(page, "Stop").click();
  await idle(page);
});

scenario("chat: the inspector of a delegation shows its steps, and leaves its approval in reach", async (page) => {
  await startSession(page);
  await setAccess(page, "workspace", "Workspace"); // a confined Claude does not ask
  await send(page, "/claude Survey the shop");
  const approval = page.getByRole("region", { name: "Approval" });
  await approval.waitFor();
  await transcript(page)
    .getByRole("button", { name: /claude\.run/ })
    .click();
  const steps = page.getByRole("region", { name: "Steps" });
  await steps.getByText("2 steps").waitFor();
  await steps.getByText("Needs approval").waitFor();
  await review(page, "delegation");
  if (phone) await button(page, "Show the request").click();
  await button(approval, "Reject").click();
  await idle(page);
});
