// Compatible vendors share an API's paths but not all of its rules, and the model's name is the only sign of who is
// meant. A name that we cannot place counts as that of the API's owner, as an Azure deployment's would.

const OTHER_VENDORS =
  /[/:]|claude|gemini|gemma|llama|mistral|mixtral|ministral|magistral|codestral|devstral|pixtral|deepseek|qwen|grok|glm|kimi|sonar|command-|phi-?\d|gpt-oss|minimax/i;

export function isOpenaiModel(model: string): boolean {
  return model.startsWith("ft:") || !OTHER_VENDORS.test(model);
}

export function isAnthropicModel(model: string): boolean {
  return model.startsWith("claude") || !(OTHER_VENDORS.test(model) || model.startsWith("gpt-"));
}
