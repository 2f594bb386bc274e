// Logic that needs no browser. Vite compiles the source for Node.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runnerImport } from "vite";

const source = async (path) => (await runnerImport(`./src/${path}`, { configFile: false, logLevel: "error" })).module;
const { LogWindow } = await source("timeline/window.ts");
const { MarkdownStream } = await source("text/markdown.ts");
const { toSave } = await source("timeline/saved.ts");
const { emptyState } = await source("timeline/state.ts");
const { endsWith, lastRun } = await source("timeline/entry.ts");
const { touchedFiles } = await source("timeline/files.ts");

const entry = (seq, update) => ({ first: seq, last: seq, at: 0, update });
const calls = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, i) =>
    entry(from + i, { sessionUpdate: "tool_call", toolCallId: `${from + i}` }),
  );

test("an update of an unknown kind is kept, and makes no row", () => {
  const log = new LogWindow();
  log.receive([entry(1, { sessionUpdate: "from_the_future", content: 7 }), ...calls(2, 2)]);
  assert.equal(log.view.value.entries.length, 2);
  assert.deepEqual(
    log.view.value.items.map(({ first }) => first),
    [2],
  );
});

test("a window rejoins a stream that went on while it fetched short pages", async () => {
  const log = new LogWindow(async (before, limit) => {
    log.receive(calls(log.head + 1, log.head + 5));
    return calls(before - Math.min(limit, 30), before - 1);
  });
  log.receive(calls(5000, 5100));
  await log.seek(40);
  assert.ok(log.view.value.hasNewer);
  await log.seek();
  const { entries, hasNewer } = log.view.value;
  assert.equal(hasNewer, false);
  assert.deepEqual(entries, calls(entries[0].first, log.head));
});

test("what is saved of a session is its end, bounded, and says nothing of what is going on", () => {
  const state = { ...emptyState, title: "Kept", turn: { id: "t" }, queue: [{ id: "q" }], openCalls: [{ id: "c" }] };
  const huge = (seq) => entry(seq, { sessionUpdate: "tool_call", title: "x".repeat(250_000) });
  const saved = toSave({ state, entries: calls(1, 600) });
  assert.deepEqual(saved.entries, calls(201, 600));
  assert.deepEqual(JSON.parse(JSON.stringify(saved.state)), { ...emptyState, title: "Kept" });
  assert.deepEqual(toSave({ state, entries: [...calls(1, 2), huge(3), ...calls(4, 5)] }).entries, calls(4, 5));
  assert.equal(toSave({ state, entries: [...calls(1, 2), huge(3)] }), undefined);
});

test("a replay is told from the updates before it, and a log from one that has grown anew", () => {
  assert.deepEqual(lastRun([...calls(8, 9), ...calls(3, 9)]), calls(3, 9));
  assert.deepEqual(lastRun([]), []);
  const chunk = (messageId) => entry(9, { sessionUpdate: "agent_message_chunk", messageId });
  const merged = { ...chunk("m3"), first: 3, at: -1 };
  assert.ok(endsWith(merged, chunk("m3")) && endsWith(chunk("m3"), chunk("m3")));
  assert.ok(!endsWith(merged, chunk("m8")) && !endsWith(merged, undefined));
  assert.ok(!endsWith(chunk("m3"), { ...chunk("m3"), at: 1 }));
});

test("a title or locations that were cut are remembered until an update replaces them", () => {
  const log = new LogWindow();
  const call = { toolCallId: "a", title: "Edit…", locations: [{ path: "/a" }] };
  log.receive([entry(1, { sessionUpdate: "tool_call", ...call, _meta: { bridge: { abridged: true } } })]);
  assert.deepEqual(log.view.value.items[0].cut, { title: 1, locations: 1 });
  log.receive([entry(2, { sessionUpdate: "tool_call_update", toolCallId: "a", title: "Edit a" })]);
  assert.deepEqual(log.view.value.items[0].cut, { locations: 1 });
});

test("the files of any agent's call are told from its diffs, kind and locations", () => {
  const locations = ["/new", "/old", "/other", "[… 7 locations left out …]"].map((path) => ({ path }));
  const content = [
    { type: "diff", path: "/new", newText: "a" },
    { type: "diff", path: "/old", oldText: "", newText: "a" },
  ];
  const listed = (call) => touchedFiles(call).map(({ effect, path }) => `${effect} ${path}`);
  assert.deepEqual(listed({ kind: "edit", content, locations }), ["changed /old", "changed /other", "created /new"]);
  assert.deepEqual(listed({ kind: "delete", locations: [{ path: "/old" }] }), ["deleted /old"]);
  const patch = (...changes) => ({
    name: "apply_patch",
    kind: "edit",
    content: content.slice(1),
    rawInput: { changes },
  });
  assert.deepEqual(listed(patch({ path: "/old", kind: "add" })), ["overwritten /old"]);
  assert.deepEqual(listed(patch({ path: "/a", kind: "update", movedTo: "/old" })), ["overwritten /old", "moved /a"]);
  assert.deepEqual(listed({ kind: "read", locations, rawInput: { changes: [{ path: "/a", kind: "add" }] } }), []);
});

test("Markdown that streams in parses as it would at once", () => {
  const text =
    "# Title\r\n\r\nOne\n\n1. a\n\n2. b\n\n```js\nx\n\ny\n```\n\n| a |\n|---|\n| b |\n\n[r]: https://r.test\n\n> q\n\nA\n\nB\n\n[r]\n";
  const shape = (tokens) => tokens.map(({ type, content, children }) => [type, content, shape(children ?? [])]);
  const stream = new MarkdownStream();
  for (let end = 1; end <= text.length; end++) {
    const part = text.slice(0, end);
    assert.deepEqual(stream.parse(part).map(shape), new MarkdownStream().parse(part).map(shape));
  }
});
