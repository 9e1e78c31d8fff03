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

function site(name: string, kept: boolean, nextPort: (taken: number[]) => Promise<number>): Site {
  const ports = new Map<string, Promise<number>>();
  const taken: number[] = [];
  let last: Promise<unknown> = Promise.resolve();
  const take = async (): Promise<number> => {
    const port = await nextPort(taken);
    taken.push(port);
    return port;
  };
  return {
    name,
    kept,
    port(integration, use) {
      const key = `${integration}:${use}`;
      const port = ports.get(key) ?? last.then(take, take);
      ports.set(key, port);
      last = port;
      return port;
    },
  };
}

export function throwawaySite(): Site {
  return site(randomBytes(4).toString("hex"), false, claimPort);
}

export function slotSite(slot: number, name: string, kept: boolean): Site {
  const [, ...ports] = portsOf(slot);
  return site(name, kept, async (taken) => {
    const port = ports[taken.length];
    if (port === undefined)
      throw new UserError(
        `A slot has ${ports.length} ports, and this run needs more. Name fewer integrations, or leave out --isolate.`,
      );
    return port;
  });
}
