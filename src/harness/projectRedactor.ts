import { expand, variablesIn } from "../support/expand.js";
import { Redactor, secretsIn } from "../support/Redactor.js";
import type { Integration } from "./config/Integration.js";
import type { Project } from "./config/Project.js";
import { secretsInCopies } from "./copies.js";
import { envFilesOf } from "./envFiles.js";

/** Shorter values, such as "true" or "test", would blank out ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** For values that are secrets for certain. */
const MIN_KEY_LENGTH = 4;

/** Knows the secrets of the environment and of every integration's config. */
export function projectRedactor({ integrations, webhook = "" }: Project): Redactor {
  const hook = variablesIn(webhook).map((name) => process.env[name] ?? "");
  return redactorOf([...hook, ...[...integrations.values()].flatMap(secretsOf)]);
}

/** Knows the secrets that one app is given. */
export function integrationRedactor(integration: Integration): Redactor {
  return redactorOf(secretsOf(integration));
}

function redactorOf(secrets: string[]): Redactor {
  const all = [...secrets, process.env.TABLEREAD_ADMIN_KEY ?? "", ...secretsIn(process.env, MIN_SECRET_LENGTH)];
  return new Redactor(all.filter(({ length }) => length >= MIN_KEY_LENGTH).flatMap(spellingsInPages));
}

/** As written, in HTML's text, in an attribute, and in a form's body. */
function spellingsInPages(secret: string): string[] {
  const text = secret.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return [secret, text, text.replaceAll('"', "&quot;"), new URLSearchParams({ "": secret }).toString().slice(1)];
}

function secretsOf(integration: Integration): string[] {
  const { env, driver, services, api } = integration;
  const expanded = expand(env, process.env);
  const known = { ...process.env, ...expanded };
  const sent = typeof driver === "object" ? textFields(expand([driver.body, driver.headers], known)) : [];
  const credentials = sent.map(([name, value]) => ({
    [/^authorization$|cookie/i.test(name) ? `${name}_SECRET` : name]: value.replace(/^(?:Bearer|Basic) /, ""),
  }));
  const sources = [
    expanded,
    ...envFilesOf(integration).map(({ variables }) => variables),
    ...services.map((each) => expand(each.env, process.env)),
    ...credentials,
  ];
  return [
    ...secretsInCopies(integration),
    expand(api?.key ?? "", known),
    ...sources.flatMap((source) => secretsIn(source, MIN_SECRET_LENGTH)),
  ];
}

/** Every text at any depth, under the name of the nearest field. */
function textFields(value: unknown, name = ""): [name: string, text: string][] {
  if (typeof value === "string") return [[name, value]];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => textFields(item, Array.isArray(value) ? name : key));
}
