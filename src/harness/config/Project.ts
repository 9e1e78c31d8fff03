import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { findFiles } from "../../fixtures/findFiles.js";
import type { Library } from "../../fixtures/Library.js";
import { loadLibrary } from "../../fixtures/loadLibrary.js";
import { demoName, loadDemo, needOfPage, type Demo } from "../../fixtures/scripts/Demo.js";
import { CODE_FILE, findCodeDemos, loadCodeDemo } from "../../fixtures/scripts/codeDemos.js";
import { checkBrowser } from "../../probes/browser/findChromium.js";
import { parseWith } from "../../support/documents/schema.js";
import { shownPath, type Place } from "../../support/Place.js";
import { suggest } from "../../support/suggest.js";
import { stackVariables } from "../stack/appEnvironment.js";
import { textFields, variablesIn } from "./expand.js";
import { readConfig } from "./readConfig.js";
import { configSchema, type WrittenConfig, type WrittenIntegration, type WrittenService } from "./schema.js";

export interface Service extends WrittenService {
  name: string;
  cwd: string;
  /** The variables that get its ports. */
  ports: string[];
}

export interface Integration extends Omit<WrittenIntegration, "services"> {
  slug: string;
  /** In the order in which they start. */
  services: Service[];
  /** Every demo that it declares. */
  demos: string[];
  place: Place;
}

/** A config with everything that it points to, loaded and checked. Paths are absolute. */
export interface Project extends Pick<
  WrittenConfig,
  "representative" | "reference" | "preflight" | "seed" | "matching" | "idleTimeout"
> {
  file: string;
  folder: string;
  library: Library;
  demos: Map<string, Demo>;
  demosFolder: string;
  /** The files and folders of the fixtures and demos. */
  sources: string[];
  integrations: Map<string, Integration>;
}

interface LoadedConfig {
  config: WrittenConfig;
  place: Place;
  fixtureSources: string[];
  demoSources: string[];
}

/** The config alone, with the paths that it names. */
export async function loadConfig(file: string): Promise<LoadedConfig> {
  const document = await readConfig(file);
  const { place } = document;
  const config = parseWith(configSchema, document);
  const folder = path.dirname(file);
  const locate = (key: "fixtures" | "demos"): string[] => {
    // The key's name is its default folder, which need not exist.
    const paths = [config[key] ?? key].flat().map((each) => path.resolve(folder, each));
    const missing = paths.find((each) => !existsSync(each));
    if (missing && config[key])
      throw place.at(key).error(`${shownPath(missing)} does not exist. Create it, or mend the path.`);
    return missing ? [] : paths;
  };

  return { config, place, fixtureSources: locate("fixtures"), demoSources: locate("demos") };
}

export async function loadProject(file: string): Promise<Project> {
  const { config, place, fixtureSources, demoSources } = await loadConfig(file);
  const folder = path.dirname(file);
  const library = await loadLibrary(fixtureSources);
  const demos = await loadDemos(demoSources);
  const integrations = new Map(
    Object.entries(config.integrations).map(([slug, written]) => {
      const declared = written.demos ?? (written.driver ? demos.keys() : []);
      const cwd = path.resolve(folder, written.cwd);
      const services = Object.entries(written.services).map(([name, service]) => {
        return {
          ...service,
          name,
          cwd: path.resolve(folder, service.cwd ?? cwd),
          ports: service.ports ?? [`${name.toUpperCase().replaceAll("-", "_")}_PORT`],
        };
      });
      return [
        slug,
        { ...written, slug, cwd, services, demos: [...new Set(declared)], place: place.at("integrations", slug) },
      ];
    }),
  );
  if (integrations.size === 0) throw place.at("integrations").error("there is no integration. Add the app to test.");
  checkName(config.representative, demos, "demo", place.at("representative"));
  checkName(config.reference, integrations, "integration", place.at("reference"));
  for (const integration of integrations.values()) {
    checkIntegration(integration, demos);
    checkPageNeeds(integration, demos, folder);
  }
  return {
    ...config,
    file,
    folder,
    library,
    demos,
    sources: [...fixtureSources, ...demoSources],
    demosFolder: path.resolve(folder, config.demos ?? "demos"),
    integrations,
  };
}

async function loadDemos(sources: string[]): Promise<Map<string, Demo>> {
  const demos = new Map<string, Demo>();
  for (const file of (await Promise.all([...sources.map(findFiles), ...sources.map(findCodeDemos)])).flat()) {
    const twin = demos.get(demoName(file));
    if (twin) throw twin.place.error(`${shownPath(file)} is also the demo "${twin.name}". Rename one of the two.`);
    demos.set(demoName(file), await (CODE_FILE.test(file) ? loadCodeDemo(file) : loadDemo(file)));
  }
  return demos;
}

function checkPageNeeds(
  { slug, driver, demos: declared, place }: Integration,
  demos: Map<string, Demo>,
  folder: string,
): void {
  if (!driver) return;
  if (typeof driver === "object" && driver.kind === "browser")
    return checkBrowser(driver.executable, folder, place.at("driver"));
  for (const demo of declared.flatMap((name) => demos.get(name) ?? [])) {
    const need = needOfPage(demo);
    if (need)
      throw place.error(
        `the demo "${demo.name}" needs a page (${need.toString()}), and the driver of "${slug}" has none. List the other demos under "demos" for this integration, or use driver: { kind: browser }.`,
      );
  }
}

function checkFolder(cwd: string, owner: Place): void {
  if (!existsSync(cwd) || !statSync(cwd).isDirectory())
    throw owner.at("cwd").error(`${shownPath(cwd)} is not a folder. cwd is relative to the config file.`);
}

function checkName(name: string | undefined, known: Map<string, unknown>, noun: string, place: Place): void {
  if (name !== undefined && !known.has(name))
    throw place.error(`unknown ${noun} "${name}". ${suggest(name, [...known.keys()], `${noun}s`)}`);
}

function checkIntegration(
  { cwd, demos: declared, env, driver, services, place }: Integration,
  demos: Map<string, Demo>,
): void {
  checkFolder(cwd, place);
  const ports = services.flatMap((service) => service.ports);
  const twice = ports.find((name, index) => ports.indexOf(name) !== index);
  if (twice) throw place.at("services").error(`two ports are called ${twice}. Rename one.`);
  for (const [index, demo] of declared.entries()) checkName(demo, demos, "demo", place.at("demos", index));

  const given = [...Object.keys(stackVariables({ name: "", port: 0, ports: {}, mockUrl: "", runDir: "" })), ...ports];
  const checkVariables = (values: Record<string, string>, known: string[], at: Place): void => {
    for (const [key, text] of Object.entries(values)) {
      const unset = variablesIn(text).find((name) => process.env[name] === undefined && !known.includes(name));
      if (unset) throw at.at(key).error(`\${${unset}} is not set. Export it, or write the value here.`);
    }
  };
  checkVariables(env, given, place.at("env"));
  for (const service of services) {
    checkFolder(service.cwd, place.at("services", service.name));
    checkVariables(service.env, given, place.at("services", service.name, "env"));
  }
  if (typeof driver !== "object") return;
  for (const key of ["headers", "body"] as const)
    checkVariables(textFields(driver[key]), [...given, ...Object.keys(env)], place.at("driver", key));
}
