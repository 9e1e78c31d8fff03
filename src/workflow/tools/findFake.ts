import { isSlipFor } from "../../support/suggest.js";
import { UserError } from "../../support/UserError.js";
import type { ToolRequest } from "../Workflow.js";
import { isFake, type AnyFake } from "./createContractFake.js";

/** Throws for a list with which a real tool would run, or a fake be ignored. */
export function checkFakes(fakes: readonly AnyFake[]): void {
  const stray = fakes.findIndex((fake) => !isFake(fake));
  if (stray >= 0) throw new UserError(`fakes[${stray}] is no fake. Make one with createContractFake(tool).`);
  const twin = fakes.find((fake) => fakes.some((other) => other !== fake && other.name === fake.name));
  if (twin)
    throw new UserError(`"fakes" has two fakes of ${twin.name}. Give one, with a returnsOnce() for each result.`);
}

/** Rejects where a fake seems meant for this tool, but would let it run. `isTool` knows some names to be right. */
export function findFake(
  fakes: readonly AnyFake[],
  { name, tool }: ToolRequest,
  isTool: (name: string) => boolean,
  reject: (error: Error) => never,
): AnyFake | undefined {
  const fake = fakes.find((each) => each.name === name) ?? fakes.find((each) => each.tool === tool);
  if (fake) return fake;
  // A fake of a real tool has that tool's name, and may be meant for a call further in.
  const near = fakes.find(
    (each) =>
      isSlipFor(each.name, name) &&
      !Object.values(each.tool).some((value) => typeof value === "function") &&
      !isTool(each.name),
  );
  return (
    near &&
    reject(
      new UserError(
        `The tool "${name}" was called, but its fake is named "${near.name}". Give the fake the tool's name. If they are two tools, make the fake from its tool, or fake both.`,
      ),
    )
  );
}
