import { randomBytes } from "node:crypto";
import { claimPort } from "../../stack/claimPort.js";
import { portsOf } from "../../stack/slots/SlotRecord.js";
import { UserError } from "../../support/UserError.js";

/** Where stacks stand: what they are called, and which ports they get. */
export interface Site {
  name: string;
  /** Its stacks outlive a run. */
  kept: boolean;
  /** The same for as long as the site lasts. */
  port(integration: string, use: string): Promise<number>;
}

function site(name: string, kept: boolean, nextPort: () => Promise<number>): Site {
  const ports = new Map<string, Promise<number>>();
  return {
    name,
    kept,
    port(integration, use) {
      const key = `${integration}:${use}`;
      const port = ports.get(key) ?? nextPort();
      ports.set(key, port);
      return port;
    },
  };
}

export function throwawaySite(): Site {
  return site(randomBytes(4).toString("hex"), false, claimPort);
}

export function slotSite(slot: number, name: string, kept: boolean): Site {
  const [, ...ports] = portsOf(slot);
  let taken = 0;
  return site(name, kept, async () => {
    const port = ports[taken++];
    if (port === undefined)
      throw new UserError(
        `A slot has ${ports.length} ports, and this run needs more. Name fewer integrations, or leave out --isolate.`,
      );
    return port;
  });
}
