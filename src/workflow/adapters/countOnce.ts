import { runs } from "../currentRun.js";
import { checked } from "../tools/StandardSchema.js";
import type { RunHost } from "../Workflow.js";

/** Runs a framework's tool so that a defineTool of the same name inside it is no second call. */
export function countOnce(host: RunHost, name: string, execute: () => unknown): unknown {
  const callTool: RunHost["callTool"] = async (request, run) =>
    request.name === name
      ? checked(request.resultSchema, await run(), `The result of ${name} breaks its resultSchema`)
      : host.callTool(request, run);
  const inner = new Proxy(host, {
    get(target, key) {
      const member: unknown = key === "callTool" ? callTool : Reflect.get(target, key);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
  return runs.run(inner, execute);
}
