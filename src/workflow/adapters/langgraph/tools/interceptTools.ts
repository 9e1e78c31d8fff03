import { isObject } from "../../../../support/json.js";
import { processWide } from "../../../../support/processWide.js";
import { subgraphsOf, type Graph } from "../Graph.js";
import { langchainTools } from "../peers.js";
import { currentToolCalls, type ToolCalls } from "./ToolCalls.js";

interface LangChainTool {
  name: string;
  _call(args: unknown, ...rest: unknown[]): unknown;
}

const intercepted = processWide("langchainToolClasses", () => new WeakSet<object>());

/**
 * LangChain has no hook that can stand in for a tool, so this wraps `call` on the base class of all tools. The graph's
 * and the named tools lead to that class in any second copy of @langchain/core, such as the CommonJS one.
 */
export function interceptTools(graph: Graph, named: readonly unknown[]): void {
  for (const tool of [langchainTools.DynamicStructuredTool.prototype, ...toolsIn(graph), ...named]) {
    const base = isObject(tool) && "_call" in tool ? baseOf(tool) : undefined;
    if (base && !intercepted.has(base)) intercept(base);
  }
}

export function toolsIn(graph: Graph): unknown[] {
  const own = Object.values(graph.builder.nodes).flatMap(({ runnable }): unknown[] =>
    isObject(runnable) && Array.isArray(runnable.tools) ? runnable.tools : [],
  );
  return [...own, ...subgraphsOf(graph).flatMap(([, inner]) => toolsIn(inner))];
}

function baseOf(tool: object): object | undefined {
  const parent = Reflect.getPrototypeOf(tool);
  return (parent && baseOf(parent)) ?? (Object.hasOwn(tool, "call") ? tool : undefined);
}

function intercept(base: object): void {
  const original: (...args: unknown[]) => unknown = Reflect.get(base, "call");
  intercepted.add(base);
  Reflect.set(base, "call", function call(this: LangChainTool, ...args: unknown[]): unknown {
    const calls = currentToolCalls();
    return original.apply(calls ? throughRun(this, calls) : this, args);
  });
}

/** Only the body is replaced: LangChain still checks the arguments and makes the ToolMessage. */
function throughRun(tool: LangChainTool, calls: ToolCalls): LangChainTool {
  const body: LangChainTool["_call"] = (args, ...rest) =>
    // oxlint-disable-next-line no-underscore-dangle -- LangChain's name for a tool's body
    calls.callLangChainTool({ name: tool.name, args }, async () => finalValue(await tool._call(args, ...rest)));
  return new Proxy(tool, { get: (target, key): unknown => (key === "_call" ? body : Reflect.get(target, key)) });
}

/** A tool may yield its progress, and then return its result. */
async function finalValue(result: unknown): Promise<unknown> {
  if (!isAsyncGenerator(result)) return result;
  for (;;) {
    const { done, value } = await result.next();
    if (done) return value;
  }
}

function isAsyncGenerator(value: unknown): value is AsyncGenerator<unknown, unknown> {
  return isObject(value) && Symbol.asyncIterator in value && typeof value.next === "function";
}
