import { codeOf, messageOf, UserError } from "./UserError.js";

/** Loads an optional peer. A static import would fail before we could say how to mend it. */
export async function importPeer<Module>(
  entry: string,
  peer: string,
  load: () => Promise<Module>,
  install: string = peer,
): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    const notFound = ["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"].includes(codeOf(error) ?? "");
    if (!notFound || !messageOf(error).includes(`'${peer}'`)) throw error;
    throw new UserError(`${entry} needs the package "${peer}", which is not installed. Run: npm install ${install}`, {
      cause: error,
    });
  }
}
