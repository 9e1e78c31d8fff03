import { providerEnvironment } from "../../providers/environment.js";
import { expand } from "../../support/expand.js";
import { proxyBypass } from "../../support/proxyBypass.js";
import { DUMMY_KEY } from "../../support/Redactor.js";

/** A shorter one is a placeholder, such as "test", that other variables may hold by chance. */
const MIN_KEY_LENGTH = 16;

/** What a stack's processes are told about it. */
export interface StackAddress {
  name: string;
  /** With the integration's context in it. */
  mockUrl: string;
  /** The app's. */
  port: number;
  /** The services' ports, by variable. */
  ports: Record<string, number>;
  /** A private folder that lasts as long as the stack. */
  runDir: string;
  /** The app keeps its real base URLs and keys. */
  live?: boolean;
}

export function stackVariables(
  { name, port, ports, mockUrl, runDir, live }: StackAddress,
  current = process.env,
): Record<string, string> {
  return {
    ...(!live && providerEnvironment(mockUrl, current)),
    ...Object.fromEntries(Object.entries(ports).map(([variable, number]) => [variable, String(number)])),
    PORT: String(port),
    TABLEREAD_STACK: name,
    TABLEREAD_MOCK_URL: mockUrl,
    TABLEREAD_RUN_DIR: runDir,
  };
}

/** The stack's variables go last: not even the config can hand the app a real key or a real base URL. */
export function appEnvironment(configured: Record<string, string>, address: StackAddress): NodeJS.ProcessEnv {
  const own = stackVariables(address, { ...process.env, ...configured });
  const inherited = withoutCopiesOfKeys(own);
  // Python would hold its output back in a pipe, and server.log would miss it.
  const env: NodeJS.ProcessEnv = {
    PYTHONUNBUFFERED: "1",
    ...inherited,
    ...expand(configured, { ...inherited, ...own }),
    ...own,
  };
  return { ...env, ...proxyBypass(env) };
}

/** Our environment, in which a provider's key may also stand under a name of the app's own, such as LLM_API_KEY. */
function withoutCopiesOfKeys(own: Record<string, string>): NodeJS.ProcessEnv {
  const real = Object.keys(own).flatMap((name) => (own[name] === DUMMY_KEY ? (process.env[name] ?? []) : []));
  const keys = new Set(real.filter(({ length }) => length >= MIN_KEY_LENGTH));
  return Object.fromEntries(
    Object.entries(process.env).map(([name, value = ""]) => [name, keys.has(value) ? DUMMY_KEY : value]),
  );
}
