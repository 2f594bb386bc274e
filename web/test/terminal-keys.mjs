// What a terminal's keys send, which needs no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runnerImport } from "vite";

const { module } = await runnerImport("./src/terminal/sequences.ts", { configFile: false, logLevel: "error" });
const { isReport, pastable, withModifiers } = module;

test("terminal keys: Ctrl and Alt change one key, and no longer text", () => {
  for (const [key, ctrl, alt, sent] of [
    ["c", true, false, "\x03"],
    ["C", true, true, "\x1b\x03"],
    [" ", true, false, "\0"],
    ["1", true, false, "1"],
    ["\x7f", false, true, "\x1b\x7f"],
    ["\x1bOA", false, true, "\x1b[1;3A"],
    ["\x1b[D", true, true, "\x1b[1;7D"],
    ["word", true, true, "word"],
  ])
    assert.equal(withModifiers(key, { ctrl, alt }), sent, JSON.stringify(key));
});

test("terminal keys: the mouse and replies are not typing", () => {
  for (const data of ["\x1b[<35;4;9M", "\x1b[<0;4;9m", "\x1b[?1;2c", "\x1b[?2004;1$y", "\x1b]11;rgb:0/0/0\x1b\\"])
    assert.equal(isReport(data), true, JSON.stringify(data));
  for (const data of ["c", "\x1b", "\x1bP", "\x1b]", "\x1b[1;5C", "\x1b[3~", "\x1b[200~[0n\x1b[201~"])
    assert.equal(isReport(data), false, JSON.stringify(data));
});

test("terminal keys: a paste keeps tabs and lines, and no other control character", () => {
  assert.equal(pastable("é\ta\r\nb\x1b[201~\x03\x9b"), "é\ta\r\nb[201~");
});
