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
    await gesture.perform(element);
  }
  return undefined;
}
