const PROVIDER_HOSTS = new RegExp(
  `^(?:${[
    String.raw`(?:\w+\.)?api\.openai\.com`,
    String.raw`api\.(?:anthropic|groq|deepseek)\.com`,
    String.raw`api\.(?:mistral|x|together|fireworks|perplexity|cerebras)\.ai`,
    String.raw`api\.together\.xyz`,
    String.raw`openrouter\.ai`,
    String.raw`(?:generativelanguage|(?:[\w-]+-)?aiplatform)\.googleapis\.com`,
    String.raw`bedrock-runtime(?:-fips)?\.[\w-]+\.amazonaws\.com`,
    String.raw`[\w-]+\.(?:openai|services\.ai)\.azure\.com`,
  ].join("|")})$`,
  "i",
);

/** Whether a host name is a model provider's API. */
export function isProviderHost(name: string): boolean {
  return PROVIDER_HOSTS.test(name);
}
