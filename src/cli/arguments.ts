import { InvalidArgumentError } from "commander";

const MAX_SECONDS = 86_400;

export function wholeNumber(minimum: number, maximum = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= minimum && Number(text) <= maximum) return Number(text);
    const range = maximum === Number.MAX_SAFE_INTEGER ? `of at least ${minimum}` : `from ${minimum} to ${maximum}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function numberFrom(minimum: number, maximum: number): (text: string) => number {
  return (text) => {
    if (text.trim() !== "" && Number(text) >= minimum && Number(text) <= maximum) return Number(text);
    throw new InvalidArgumentError(`Give a number from ${minimum} to ${maximum}.`);
  };
}

export function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MAX_SECONDS) return Number(text);
  throw new InvalidArgumentError(`Give a number of seconds above 0, up to ${MAX_SECONDS}.`);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
