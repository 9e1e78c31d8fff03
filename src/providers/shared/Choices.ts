/** Follows the choices of one stream, which is complete only when each has finished. */
export class Choices {
  private readonly seen = new Set<number>();
  private readonly finished = new Set<number>();

  note(index: number, finishReason: unknown): void {
    this.seen.add(index);
    if (finishReason) this.finished.add(index);
  }

  get allFinished(): boolean {
    return this.finished.size > 0 && this.finished.size === this.seen.size;
  }
}
