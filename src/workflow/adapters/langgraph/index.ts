export { langGraph, type GraphInput, type GraphResult, type LangGraphOptions } from "./langGraph.js";
