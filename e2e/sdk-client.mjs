// Drives Bridge with the official ACP client, on behalf of a Go test.
//
// Each line of input is a JSON-RPC message, which is passed to the SDK as a call.
// Each line of output is {"message"}, as the SDK handed it to its user, or
// {"sent"} or {"received"}, a frame as it was on the wire.
import { createInterface } from "node:readline";
import * as acp from "@agentclientprotocol/sdk";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import { WebSocket } from "ws";

const print = (line) => console.log(JSON.stringify(line));

class TappedSocket extends WebSocket {
  constructor(...args) {
    super(...args);
    this.on("message", (frame) => print({ received: frame.toString() }));
  }

  send(frame, ...rest) {
    print({ sent: frame });
    super.send(frame, ...rest);
  }
}

const stream = createWebSocketStream(process.env.BRIDGE_URL, {
  WebSocket: TappedSocket,
  headers: { Authorization: `Bearer ${process.env.BRIDGE_TOKEN}` },
});

await acp
  .client({ name: "sdk-client" })
  .onNotification("session/update", ({ params }) => print({ message: { method: "session/update", params } }))
  .connectWith(stream, async (agent) => {
    for await (const line of createInterface({ input: process.stdin })) {
      const { id, method, params } = JSON.parse(line);
      if (id === undefined) {
        await agent.notify(method, params);
        continue;
      }
      // The SDK runs handlers a few ticks after a frame arrives, but settles a call at once.
      const answer = (outcome) => setImmediate(() => print({ message: { id, ...outcome } }));
      agent.request(method, params).then(
        (result) => answer({ result }),
        ({ code, message }) => answer({ error: { code, message } }),
      );
    }
  });
