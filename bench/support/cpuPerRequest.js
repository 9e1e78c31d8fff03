import { load } from "./client.js";
import { median } from "./statistics.js";

const WARM_UP_ROUNDS = 3;
const ROUNDS = 5;

/** Each contender's microseconds a request. They take turns, so that a busy moment does not fall on one alone. */
export async function cpuPerRequest(contenders) {
  const samples = contenders.map(() => []);
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const [index, { server, workload, requests }] of contenders.entries()) {
      const before = await server.usage();
      await load(server, workload, requests);
      const after = await server.usage();
      if (round >= 0) samples[index].push((after.cpuMicros - before.cpuMicros) / requests);
    }
  }
  return samples.map(median);
}
