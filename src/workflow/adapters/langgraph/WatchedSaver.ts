import type { MemorySaver } from "@langchain/langgraph";
import { langgraph } from "./peers.js";
import type { Write } from "./Routes.js";

/** A run's own checkpointer. No event names the source of an edge, but what each task saves does. */
export class WatchedSaver extends langgraph.MemorySaver {
  constructor(private readonly onWrites: (taskId: string, writes: readonly Write[]) => void) {
    super();
  }

  override putWrites(...args: Parameters<MemorySaver["putWrites"]>): Promise<void> {
    const [, writes, taskId] = args;
    this.onWrites(taskId, writes);
    return super.putWrites(...args);
  }
}
