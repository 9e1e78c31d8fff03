import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { isObject, type JsonObject } from "../../support/json.js";

export interface AppGuess {
  command: string;
  route: string;
  format?: "ai-sdk";
}

/** The packages that have useChat. */
const CHAT_HOOKS = ["@ai-sdk/react", "@ai-sdk/vue", "@ai-sdk/svelte", "@ai-sdk/angular"];

/** How the app in this folder is likely to start, and to take a chat. */
export function guessApp({ scripts, dependencies, devDependencies }: JsonObject): AppGuess {
  const uses = (name: string): boolean =>
    [dependencies, devDependencies].some((list) => isObject(list) && name in list);
  const command = npmCommand(isObject(scripts) ? scripts : {}) ?? pythonCommand() ?? nodeCommand();
  if (CHAT_HOOKS.some(uses)) return { command, route: "/api/chat", format: "ai-sdk" };
  return { command, route: uses("next") ? "/api/chat" : "/chat" };
}

function npmCommand({ start, dev, build }: JsonObject): string | undefined {
  // Where there is a build, "start" runs its last output, and not the code as it is now.
  if (dev && (build || !start)) return "npm run dev";
  if (!start) return undefined;
  return build ? "npm run build && npm start" : "npm start";
}

function pythonCommand(): string | undefined {
  const file = ["app.py", "main.py", "server.py"].find((name) => existsSync(name));
  if (!file) return undefined;
  const python = [".venv/bin/python", "venv/bin/python"].find((name) => existsSync(name)) ?? "python3";
  const [, name, framework] = /^(\w+) *= *(FastAPI|Flask)\(/m.exec(readFileSync(file, "utf8")) ?? [];
  const app = `${path.parse(file).name}:${name}`;
  // Neither reads $PORT by itself.
  if (framework === "FastAPI") return `${python} -m uvicorn ${app} --port $PORT`;
  return framework ? `${python} -m flask --app ${app} run --port $PORT` : `${python} ${file}`;
}

function nodeCommand(): string {
  return `node ${["server.js", "server.mjs", "app.js", "index.js"].find((file) => existsSync(file)) ?? "server.js"}`;
}
