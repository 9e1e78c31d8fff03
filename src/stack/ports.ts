import { once } from "node:events";
import { connect, createServer } from "node:net";

/** An app that binds `localhost` may land on either. */
const LOOPBACK_HOSTS = ["127.0.0.1", "::1"];

/** A port that nothing listens on, on either loopback address. */
export async function freePort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const address = server.address();
    await once(server.close(), "close");
    if (address && typeof address === "object" && !(await listeningOrigin(address.port))) return address.port;
  }
}

/** The loopback origin that accepts connections on a port, if one does. */
export async function listeningOrigin(port: number): Promise<string | undefined> {
  for (const host of LOOPBACK_HOSTS) {
    const socket = connect({ host, port });
    // With no listener, a connection from the same port can reach itself.
    const open = await once(socket, "connect").then(
      () => socket.localPort !== port,
      () => false,
    );
    socket.destroy();
    if (open) return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
  }
  return undefined;
}
