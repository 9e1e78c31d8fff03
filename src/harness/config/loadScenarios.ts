import { existsSync } from "node:fs";
import path from "node:path";
import type { ApiConfig } from "../../probes/api/ApiConfig.js";
import { BUILT_IN, listScenarios, type ApiScenario, type ListedScenario } from "../../probes/api/listScenarios.js";
import { importUserModule } from "../../support/importUserModule.js";
import { shownPath, type Place } from "../../support/Place.js";
import { suggest } from "../../support/suggest.js";

/** The built-in scenarios, and each function that the module under `api.scenarios` exports. */
export async function loadScenarios(
  api: ApiConfig | undefined,
  folder: string,
  place: Place,
): Promise<Map<string, ListedScenario>> {
  if (!api) return new Map();
  const names = BUILT_IN.map(({ name }) => name);
  const unknown = api.skip.findIndex((name) => !names.includes(name.replace(/^.*\./, "")));
  if (unknown >= 0)
    throw place
      .at("skip", unknown)
      .error(`unknown scenario "${api.skip[unknown]}". ${suggest(api.skip[unknown] ?? "", names, "scenarios")}`);
  if (api.scenarios === undefined) return listScenarios(api, {});

  const file = path.resolve(folder, api.scenarios);
  if (!existsSync(file))
    throw place.at("scenarios").error(`${shownPath(file)} does not exist. Create it, or mend the path.`);
  const own = Object.entries(await importUserModule(file)).filter(
    (entry): entry is [string, ApiScenario] => typeof entry[1] === "function" && /^[\w$-]+$/.test(entry[0]),
  );
  if (own.length === 0)
    throw place.at("scenarios").error(`${shownPath(file)} exports no function. Export one for each scenario.`);
  return listScenarios(api, Object.fromEntries(own.map(([name, run]) => [name, { run, file }])));
}
