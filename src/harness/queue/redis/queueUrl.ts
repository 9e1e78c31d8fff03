import { UserError } from "../../../support/UserError.js";

export function parseQueueUrl(url: string): URL {
  const parsed = URL.parse(url);
  if (
    !parsed ||
    !/^rediss?:$/.test(parsed.protocol) ||
    !parsed.host ||
    !/^(?:\/\d*)?$/.test(parsed.pathname) ||
    parsed.hash
  )
    throw new UserError(
      "--queue needs a URL such as redis://user:password@host:6379/0, or rediss:// for TLS. Percent-encode the password, or put it in TABLEREAD_QUEUE_PASSWORD.",
    );
  return parsed;
}

/** The URL less its credentials and options: the only form that is ever printed. */
export function shownQueue({ protocol, host, pathname }: URL): string {
  return `${protocol}//${host}${pathname}`;
}
