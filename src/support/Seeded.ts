import { hash } from "node:crypto";

const ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/** Ids and chance from a seed: the same seed and the same calls give the same values on every machine. */
export class Seeded {
  /** One in each character: a short string costs far less to make than a buffer. */
  private bytes = "";
  private offset = 0;
  private block = 0;

  constructor(private readonly seed: string) {}

  id(prefix: string, length = 24): string {
    const codes: number[] = [];
    for (let index = 0; index < length; index++) codes.push(ALPHABET.charCodeAt(this.byte() % ALPHABET.length));
    return prefix + String.fromCharCode(...codes);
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
      this.bytes = hash("sha512", `${this.block++}:${this.seed}`, "binary");
      this.offset = 0;
    }
    return this.bytes.charCodeAt(this.offset++);
  }
}
