import { DUMMY_KEY } from "../support/Redactor.js";

/** Some of these vendors have no base URL variable. A dummy key still keeps a stray call from spending money. */
const KEY_VARIABLES = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "AZURE_OPENAI_API_KEY",
  "AZURE_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "COHERE_API_KEY",
  "DEEPSEEK_API_KEY",
  "FIREWORKS_API_KEY",
  "GROQ_API_KEY",
  "MISTRAL_API_KEY",
  "OPENROUTER_API_KEY",
  "PERPLEXITY_API_KEY",
  "TOGETHER_API_KEY",
  "XAI_API_KEY",
];

/** Credentials that change how an SDK behaves by being set, so they are replaced only where there is one. */
const OPTIONAL_KEY_VARIABLES = ["ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "AZURE_OPENAI_AD_TOKEN", "OLLAMA_API_KEY"];

/** The variables that point the providers' SDKs at `url`, with dummy keys in place of any in `current`. */
export function providerEnvironment(url: string, current: NodeJS.ProcessEnv = process.env): Record<string, string> {
  const keys = [...KEY_VARIABLES, ...OPTIONAL_KEY_VARIABLES.filter((name) => current[name])];
  return {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_BASE: `${url}/v1`,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_URL: url,
    // Its traces would carry the prompts to the real OpenAI, whatever the base URL.
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    ...Object.fromEntries(keys.map((name) => [name, DUMMY_KEY])),
  };
}
