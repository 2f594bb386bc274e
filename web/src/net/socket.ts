import type { InitializeParams } from "./api.gen.ts";

/** Opens a socket to the Bridge at an address. A browser can send the token only as a subprotocol. */
export function openSocket(address: URL, token: string): WebSocket {
  return new WebSocket(new URL("acp", address).href.replace(/^http/, "ws"), ["acp.v1", `bearer.${token}`]);
}

/** The page's first request on a socket. */
export function greeting(clientCapabilities: InitializeParams["clientCapabilities"]): InitializeParams {
  return { protocolVersion: 1, clientInfo: { name: "bridge-web", version: "1" }, clientCapabilities };
}
