// An ACP agent that answers any prompt with Markdown, at a steady number of chunks a second, until cancelled.
import { createInterface } from "node:readline";

const rate = Number(process.argv[2]);
const words = (
  "## A heading\n\nSome **bold** words, some `code` and a [link](https://example.com) in a paragraph that goes on for a line or two, as an agent's do.\n\n" +
  "- one item\n- and another\n\n```js\nconst answer = compute(6, 7); // a comment\nconsole.log(answer);\n```\n\n"
).split(/(?<= )/);

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let finish;

function stream(id) {
  const start = performance.now();
  let sent = 0;
  const timer = setInterval(() => {
    while (sent < ((performance.now() - start) * rate) / 1000) {
      const update = {
        sessionUpdate: "agent_message_chunk",
        content: { type: "text", text: words[sent++ % words.length] },
      };
      send({ method: "session/update", params: { sessionId: "steady", update } });
    }
  }, 1);
  finish = () => {
    clearInterval(timer);
    send({ id, result: { stopReason: "cancelled" } });
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (method === "session/prompt") stream(id);
  else if (method === "session/cancel") finish?.();
  else send({ id, result: { protocolVersion: 1, sessionId: "steady" } });
}
process.exit();
