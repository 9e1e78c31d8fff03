// The process that owns a slot. The command that forks it hands over the guard port, and then talks to it there.
import { Server } from "node:net";
import { Host, type HostPlan } from "./Host.js";

// A driver's stray error must not end a kept stack.
process.on("unhandledRejection", () => undefined);

process.once("message", (plan: HostPlan, guard: unknown) => {
  if (!(guard instanceof Server)) process.exit(1);
  const host = new Host(plan, guard);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => void host.shutDown());
  void host.ended.then(() => process.exit(0));
  process.send?.("listening", undefined, undefined, () => undefined);
});
