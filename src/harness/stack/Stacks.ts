import type { Integration } from "../config/Integration.js";
import type { Project } from "../config/Project.js";
import type { Site } from "./Site.js";
import { Stack } from "./Stack.js";

/** The stacks of one site, by integration. */
export class Stacks {
  private readonly running = new Map<string, Stack>();

  constructor(
    private readonly site: Site,
    private readonly onCreate: (stack: Stack) => void = () => undefined,
  ) {}

  get(project: Project, integration: Integration): Stack {
    let stack = this.running.get(integration.slug);
    if (!stack) {
      this.running.set(integration.slug, (stack = new Stack(project, integration, this.site)));
      this.onCreate(stack);
    } else if (stack.integration !== integration) {
      stack.update(project, integration);
    }
    return stack;
  }

  /** A worker is done with it. */
  async release(stack: Stack): Promise<void> {
    if (this.site.kept) return;
    this.running.delete(stack.integration.slug);
    await stack.stop();
  }

  addresses(): Record<string, Record<string, string>> {
    return Object.fromEntries([...this.running].map(([slug, stack]) => [slug, stack.addresses()]));
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.running.values()].map((stack) => stack.stop()));
    this.running.clear();
  }
}
