import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { isIPv6 } from "node:net";
import { codeOf, messageOf, UserError } from "../support/UserError.js";
import { addressOf } from "./address.js";
import { controlPath, serveControl } from "./control/serveControl.js";
import type { MockState } from "./MockState.js";
import { jsonOutgoing, sendAtOnce } from "./Outgoing.js";
import { serveProvider } from "./serveProvider.js";

export interface ListenOptions {
  /** Default: a free one. */
  port?: number;
  /** Default 127.0.0.1. */
  host?: string;
}

export interface Listener {
  url: string;
  close(): Promise<void>;
}

export async function listen(
  state: MockState,
  { port = 0, host = "127.0.0.1" }: ListenOptions = {},
): Promise<Listener> {
  // No idle timeout: closing a connection just as a client reuses it makes a flake.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    // The real clock would make the bytes differ from run to run.
    response.sendDate = false;
    dispatch(state, request, response).catch((error: unknown) => response.destroy(new Error(messageOf(error))));
  });
  try {
    await once(server.listen({ port, host, backlog: 4096 }), "listening");
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new UserError(`Cannot listen on ${host}:${port}: ${cause}. Choose another host or port.`);
  }
  const bound = server.address();
  const shownHost = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${shownHost}:${typeof bound === "object" ? bound?.port : port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function dispatch(state: MockState, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const address = addressOf(request);
  const { path } = address;
  if (path === "/health" || path === "/") return sendAtOnce(response, jsonOutgoing(200, { status: "ok" }));
  // A browser asks for this by itself, and it must not count as a miss.
  if (path === "/favicon.ico") return void response.writeHead(204).end();
  if (controlPath(path) !== undefined) return sendAtOnce(response, await serveControl(state, address, request));
  return serveProvider(state, address, request, response);
}
