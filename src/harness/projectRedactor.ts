import { Redactor, secretsIn } from "../support/Redactor.js";
import { expand, textFields, variablesIn } from "./config/expand.js";
import type { Project } from "./config/Project.js";
import { secretsInCopies } from "./copies.js";

/** Shorter values, such as "true" or "test", would blank out ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** For values that are secrets for certain. */
const MIN_KEY_LENGTH = 4;

/** Knows the secrets of the environment and of every integration's config. */
export function projectRedactor({ integrations, webhook = "" }: Project): Redactor {
  const sources = [...integrations.values()].flatMap(({ env, driver, services }) => {
    const expanded = expand(env, process.env);
    const headers = Object.entries(
      expand(typeof driver === "object" ? { ...textFields(driver.body), ...driver.headers } : {}, {
        ...process.env,
        ...expanded,
      }),
    );
    const credentials = headers.map(([name, value]) => [
      /^authorization$|cookie/i.test(name) ? `${name}_SECRET` : name,
      value.replace(/^(?:Bearer|Basic) /, ""),
    ]);
    return [expanded, ...services.map((service) => expand(service.env, process.env)), Object.fromEntries(credentials)];
  });
  const keys = [...integrations.values()].flatMap((each) => [
    ...secretsInCopies(each),
    expand({ key: each.api?.key ?? "" }, process.env).key ?? "",
  ]);
  const hook = variablesIn(webhook).map((name) => process.env[name] ?? "");
  const named = [...keys, ...hook, process.env.TABLEREAD_ADMIN_KEY ?? ""].filter(
    ({ length }) => length >= MIN_KEY_LENGTH,
  );
  return new Redactor([...named, ...[process.env, ...sources].flatMap((env) => secretsIn(env, MIN_SECRET_LENGTH))]);
}
