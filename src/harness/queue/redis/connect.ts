import type { Redis } from "ioredis";
import { importPeer } from "../../../support/importPeer.js";
import { codeOf, messageOf, UserError } from "../../../support/UserError.js";

const PEERS = "--save-dev bullmq ioredis";
const RECONNECT_MS = 500;
const HANDSHAKE_MS = 10_000;

export interface Connection {
  redis: Redis;
  bullmq: typeof import("bullmq");
  /** The URL less its credentials and options: the only form that is ever printed. */
  shown: string;
}

/** The first attempt must work. After it, commands wait for as long as Redis is away. */
export async function connect(url: string): Promise<Connection> {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (
    !parsed ||
    !/^rediss?:$/.test(parsed.protocol) ||
    !parsed.host ||
    !/^(?:\/\d*)?$/.test(parsed.pathname) ||
    parsed.hash
  )
    throw new UserError(
      "--queue needs a URL such as redis://:password@host:6379/0, or rediss:// for TLS. Percent-encode the password, or put it in TABLEREAD_QUEUE_PASSWORD.",
    );
  const shown = `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
  const { Redis } = await importPeer("--queue", "ioredis", () => import("ioredis"), PEERS);
  const bullmq = await importPeer("--queue", "bullmq", () => import("bullmq"), PEERS);
  if (!parsed.password) parsed.password = encodeURIComponent(process.env.TABLEREAD_QUEUE_PASSWORD ?? "");

  let redis: Redis | undefined;
  try {
    const client = (redis = new Redis(parsed.href, { maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS }));
    await new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error("it did not answer")), HANDSHAKE_MS).unref();
      // The listener stays, so later errors are dropped: callers notice an outage by its length.
      client.on("error", reject).ping().then(resolve, reject);
    });
    return { redis, bullmq, shown };
  } catch (error) {
    redis?.disconnect();
    const cause = codeOf(error) ?? messageOf(error);
    const next = /WRONGPASS|NOAUTH|URI/.test(cause)
      ? "Check the password, and percent-encode it in a URL."
      : "Start Redis or Valkey there, or mend the URL.";
    throw new UserError(`Cannot use the queue at ${shown}: ${cause.replace(/\.$/, "")}. ${next}`);
  }
}
