import { stripVTControlCharacters } from "node:util";
import type { BlindSpot } from "../Driver.js";
import { describeControls, usableElement, type Gesture } from "./gestures.js";
import { watchPage, type Scene } from "./watchPage.js";

/** Does each gesture once its element is there, and gives up when the page goes quiet without it. */
export async function perform(gestures: Gesture[], scene: Scene, signal: AbortSignal): Promise<BlindSpot | undefined> {
  for (const gesture of gestures) {
    // The previous turn is over, so an open request or a busy mark is waiting for the user too.
    const element = await watchPage(
      scene,
      signal,
      async ({ still, quiet }) => (await usableElement(gesture)) ?? (still || quiet ? null : undefined),
    );
    if (!element) {
      return {
        headline: `The probe cannot find the ${gesture.noun}.`,
        lookedFor: gesture.lookedFor,
        found: await describeControls(scene.tab.page),
        next: `mend ${gesture.key}; if screenshot.png has no such ${gesture.noun}, or it is disabled, mend the app`,
      };
    }
    try {
      await gesture.perform(element);
    } catch (error) {
      if (!(error instanceof Error) || error.name !== "TimeoutError") throw error;
      return {
        headline: `The ${gesture.noun} is on the page, but a user could not use it.`,
        lookedFor: gesture.lookedFor,
        found: obstacleIn(error),
        next: "mend the page; screenshot.png shows it",
        blocked: true,
      };
    }
  }
  return undefined;
}

/** The last reason that Playwright's call log gives for trying again. */
function obstacleIn({ message }: Error): string | undefined {
  const reasons = stripVTControlCharacters(message).match(
    /(?<=- ).* intercepts pointer events|element is (?:not|outside) .*/g,
  );
  return reasons?.at(-1);
}
