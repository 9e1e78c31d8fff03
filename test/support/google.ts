import { GoogleGenAI } from "@google/genai";

// With an explicit key the SDK never builds Google's auth client, so nothing looks for credentials.

export const geminiFor = ({ url, env }, options = {}) =>
  new GoogleGenAI({ vertexai: false, apiKey: env.GEMINI_API_KEY, httpOptions: { baseUrl: url }, ...options });

export const vertexFor = (mock) => geminiFor(mock, { vertexai: true, project: "demo", location: "us-central1" });
