import { createHash } from "node:crypto";

const ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/** Ids and chance from a seed: the same seed and the same calls give the same values on every machine. */
export class Seeded {
  private bytes: Uint8Array = new Uint8Array(0);
  private offset = 0;
  private block = 0;

  constructor(private readonly seed: string) {}

  id(prefix: string, length = 24): string {
    let id = prefix;
    for (let index = 0; index < length; index++) id += ALPHABET[this.byte() % ALPHABET.length];
    return id;
  }

  /** A second source, whose use does not shift this one. */
  fork(name: string): Seeded {
    return new Seeded(`${name}:${this.seed}`);
  }

  /** A number from 0 up to, but not including, 1. */
  random(): number {
    return (this.byte() * 2 ** 24 + this.byte() * 2 ** 16 + this.byte() * 2 ** 8 + this.byte()) / 2 ** 32;
  }

  private byte(): number {
    if (this.offset === this.bytes.length) {
      this.bytes = createHash("sha512").update(`${this.block++}:${this.seed}`).digest();
      this.offset = 0;
    }
    return this.bytes[this.offset++] ?? 0;
  }
}
