import type { RunnableConfig } from "@langchain/core/runnables";
import type { LangGraphRunnableConfig, StateSnapshot } from "@langchain/langgraph";
import { isObject } from "../../../support/json.js";

/** What the adapter uses of a compiled StateGraph, without its type parameters. */
export interface Graph {
  builder: {
    nodes: Record<string, { runnable: unknown; ends?: string[] }>;
    edges: Set<[string, string]>;
    waitingEdges: Set<[string[], string]>;
    branches: Record<string, Record<string, { ends?: Record<string, string> }>>;
  };
  config?: RunnableConfig;
  checkpointer?: unknown;
  cache?: unknown;
  interruptBefore?: string[] | "*";
  interruptAfter?: string[] | "*";
  outputChannels: string | string[];
  getName(): string;
  getSubgraphs(): Iterable<[string, unknown]>;
  withConfig(config: RunnableConfig): Graph;
  stream(
    input: unknown,
    config: LangGraphRunnableConfig & { streamMode: "values"; durability: "sync" },
  ): Promise<AsyncIterable<unknown>>;
  getState(config: RunnableConfig, options?: { subgraphs: boolean }): Promise<StateSnapshot>;
  updateState(config: RunnableConfig, values: unknown, asNode?: string): Promise<unknown>;
}

export function isGraph(value: unknown): value is Graph {
  return isObject(value) && isObject(value.builder) && value.builder.waitingEdges instanceof Set;
}

export function subgraphsOf(graph: Graph): [node: string, subgraph: Graph][] {
  return [...graph.getSubgraphs()].filter((entry): entry is [string, Graph] => isGraph(entry[1]));
}

export function pausesAt(setting: Graph["interruptBefore"], node: string): boolean {
  return setting === "*" || (setting?.includes(node) ?? false);
}
