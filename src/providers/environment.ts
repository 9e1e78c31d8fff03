import { namesProxy, proxyBypass } from "../support/proxyBypass.js";
import { DUMMY_KEY } from "../support/Redactor.js";

/** Each variable with the path that its readers expect. */
export const URL_VARIABLES: Record<string, string> = {
  OPENAI_BASE_URL: "/v1",
  OPENAI_API_BASE: "/v1",
  AZURE_OPENAI_ENDPOINT: "",
  ANTHROPIC_BASE_URL: "",
  ANTHROPIC_API_URL: "",
  GOOGLE_GEMINI_BASE_URL: "",
  GOOGLE_VERTEX_BASE_URL: "",
  AWS_ENDPOINT_URL_BEDROCK_RUNTIME: "",
  AWS_BEDROCK_BASE_URL: "/v1",
  OLLAMA_HOST: "",
  OLLAMA_BASE_URL: "",
  OLLAMA_API_BASE: "",
  CEREBRAS_BASE_URL: "",
  DEEPSEEK_API_BASE: "/v1",
  GROQ_BASE_URL: "",
  MISTRAL_BASE_URL: "/v1",
  OPENROUTER_API_BASE: "/api/v1",
  TOGETHER_BASE_URL: "/v1",
  XAI_API_BASE: "/v1",
};

/** Some of these vendors have no base URL variable. A dummy key still keeps a stray call from spending money. */
const KEY_VARIABLES = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "AZURE_OPENAI_API_KEY",
  "AZURE_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  // With it, AWS's SDKs look for no other credentials for Bedrock.
  "AWS_BEARER_TOKEN_BEDROCK",
  "CEREBRAS_API_KEY",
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

/**
 * The variables that point the providers' SDKs at `url`, with dummy keys in place of any in `current`. A `marked`
 * variable has its name in its URL, which tells the recorder where its client meant to go.
 */
export function providerEnvironment(
  url: string,
  current: NodeJS.ProcessEnv = process.env,
  marked: { has(variable: string): boolean } = new Set(),
): Record<string, string> {
  const keys = [...KEY_VARIABLES, ...OPTIONAL_KEY_VARIABLES.filter((name) => current[name])];
  return {
    ...Object.fromEntries(
      Object.entries(URL_VARIABLES).map(([name, path]) => [
        name,
        url + (marked.has(name) ? `/via/${name}` : "") + path,
      ]),
    ),
    // LangChain prefers it to AZURE_OPENAI_ENDPOINT, so a real one must not stay.
    ...(current.AZURE_OPENAI_BASE_PATH && { AZURE_OPENAI_BASE_PATH: `${url}/openai/deployments` }),
    ...(namesProxy(current) && proxyBypass(current)),
    // Its traces would carry the prompts to the real OpenAI, whatever the base URL.
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    ...Object.fromEntries(keys.map((name) => [name, DUMMY_KEY])),
  };
}
