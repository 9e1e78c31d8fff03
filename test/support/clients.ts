import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

export const openaiFor = ({ env }, options = {}) =>
  new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY, maxRetries: 0, ...options });

export const anthropicFor = ({ env }, options = {}) =>
  new Anthropic({ baseURL: env.ANTHROPIC_BASE_URL, apiKey: env.ANTHROPIC_API_KEY, maxRetries: 0, ...options });
