import { randomUUID } from "node:crypto";

const sessions = new Set();

/** Serves /admin: a login, the models, and the accounts. */
export function admin({ config, save }, { method, path, headers, body }) {
  if (method === "POST" && path === "/login") {
    if (body.key !== config.adminKey) return [401, { error: "Wrong admin key." }];
    const token = randomUUID();
    sessions.add(token);
    return [200, { token }];
  }
  if (!sessions.has(headers.authorization?.replace("Bearer ", ""))) return [401, { error: "Log in first." }];

  const [, kind, name] = path.split("/");
  if (method === "GET" && kind === "accounts") return [200, config.accounts.map((account) => account.name)];
  if (method === "PUT" && kind === "models") config.models[name] = body;
  else if (method === "DELETE" && kind === "models") delete config.models[name];
  else if (method === "PUT" && kind === "accounts") config.accounts.push({ name, key: body.key });
  else if (method === "DELETE" && kind === "accounts")
    config.accounts = config.accounts.filter((account) => account.name !== name);
  else return [404, { error: "Not found." }];
  save();
  return [200, {}];
}
