import { credentialsIn } from "../support/Redactor.js";

/** Headers that speak of credentials, and hold none. */
const NO_CREDENTIAL = /authenticate$/;

/** The credentials in a request's or an answer's headers, and in its URL. */
export function credentialsOf(headers: Record<string, string>, url = ""): string[] {
  const { "set-cookie": cookies = "", ...others } = headers;
  // A cookie's path and domain are no secrets.
  const cookie = [others.cookie ?? [], cookies.split("\n").map((line) => line.split(";")[0])].flat().join("; ");
  const named = Object.entries({ ...others, cookie }).filter(([name]) => !NO_CREDENTIAL.test(name));
  return credentialsIn(Object.fromEntries(named), url);
}
