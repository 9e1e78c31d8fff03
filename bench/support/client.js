import { Connection } from "./Connection.js";

const CONNECTIONS = 32;

let serial = 0;

/** Sends a request that differs from every other, and throws unless the answer is the expected 200. */
export async function ask(connection, workload) {
  const answer = await connection.post("/v1/chat/completions", workload.body(++serial));
  if (!answer.startsWith("HTTP/1.1 200 ") || !workload.isExpected(answer))
    throw new Error(`This is not the expected answer:\n${answer.slice(0, 1000)}`);
}

export async function withConnections({ name, port }, count, work) {
  const connections = Array.from({ length: count }, () => new Connection(port));
  try {
    return await Promise.all(connections.map(work));
  } catch (cause) {
    throw new Error(`A request to ${name} failed.`, { cause });
  } finally {
    for (const connection of connections) connection.close();
  }
}

export async function load(server, workload, requests) {
  let left = requests;
  await withConnections(server, Math.min(CONNECTIONS, requests), async (connection) => {
    while (left-- > 0) await ask(connection, workload);
  });
}
