import { BedrockRuntime } from "@aws-sdk/client-bedrock-runtime";
import { onTestFinished } from "vitest";

/** With credentials, region and defaults given, the SDK never looks for a metadata server. */
export function bedrockFor({ url }, options = {}) {
  const client = new BedrockRuntime({
    endpoint: url,
    region: "us-east-1",
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
    authSchemePreference: ["sigv4"],
    defaultsMode: "standard",
    maxAttempts: 1,
    ...options,
  });
  onTestFinished(() => client.destroy());
  return client;
}
