import { load } from "./client.js";
import { median } from "./statistics.js";

const WARM_UP_MICROS = 4e6;
const WARM_UP_REQUESTS = 15_000;
const ROUNDS = 5;

/** Each contender's microseconds a request. They take turns, so that a busy moment does not fall on one alone. */
export async function cpuPerRequest(contenders) {
  for (const contender of contenders) await warmUp(contender);
  const samples = contenders.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, contender] of contenders.entries())
      samples[index].push((await microsForRound(contender)) / contender.requests);
  }
  return samples.map(median);
}

/** Until the code is hot, much of a server's time is the compiler's. */
async function warmUp(contender) {
  for (let sent = 0, micros = 0; sent < WARM_UP_REQUESTS && micros < WARM_UP_MICROS; sent += contender.requests)
    micros += await microsForRound(contender);
}

async function microsForRound({ server, workload, requests }) {
  const before = await server.usage();
  await load(server, workload, requests);
  return (await server.usage()).cpuMicros - before.cpuMicros;
}
