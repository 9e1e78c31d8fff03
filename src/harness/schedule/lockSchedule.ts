import { lock } from "proper-lockfile";
import { shownPath } from "../../support/Place.js";
import { codeOf, messageOf, UserError } from "../../support/UserError.js";
import type { Project } from "../config/Project.js";
import { statePath } from "../projectState.js";

/** Two dashboards on one schedule would overlap their runs. Gives the function that lets go. */
export async function lockSchedule(project: Project): Promise<() => Promise<void>> {
  const file = statePath(project, "schedule");
  try {
    // A laptop's sleep "compromises" the lock, which is no reason to end.
    const release = await lock(file, { realpath: false, stale: 10_000, onCompromised: () => undefined });
    return () => release().catch(() => undefined);
  } catch (error) {
    throw new UserError(
      codeOf(error) === "ELOCKED"
        ? `Another dashboard runs the schedule of ${shownPath(project.folder)}. End it, or leave out --schedule. If it was killed, try again in 10 seconds.`
        : `Cannot lock ${shownPath(file)}: ${messageOf(error)}. Check the folder's permissions.`,
    );
  }
}
