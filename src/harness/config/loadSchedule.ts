import type { Place } from "../../support/Place.js";
import { messageOf } from "../../support/UserError.js";
import type { WrittenConfig } from "./schema.js";

export interface ScheduleEntry {
  cron: string;
  timezone?: string;
  /** The arguments of `tableread test`. */
  args: string[];
  place: Place;
}

export async function loadSchedule(written: WrittenConfig["schedule"], place: Place): Promise<ScheduleEntry[]> {
  if (written.length === 0) return [];
  const { Cron } = await import("croner");
  return written.map((entry, index) => {
    const { cron, timezone } = entry;
    const mistake = (cause: string): Error =>
      place
        .at(index, "cron")
        .error(`cron "${cron}" ${cause}. Give minute, hour, day, month and weekday, as in "10 * * * *".`);
    if (timezone !== undefined && !isTimezone(timezone))
      throw place
        .at(index, "timezone")
        .error(`"${timezone}" is no time zone. Give an IANA name, such as Europe/Paris.`);
    let next: Date | null;
    try {
      next = new Cron(cron, { timezone }).nextRun();
    } catch (error) {
      throw mistake(`cannot be read: ${messageOf(error).replace(/^Cron\w+: |\.$/g, "")}`);
    }
    if (!next) throw mistake("never comes due");
    return { ...entry, place: place.at(index) };
  });
}

function isTimezone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
