import { readFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { tableread } from "../support/cli.js";
import { folder } from "../support/folder.js";
import { chat, user } from "../support/mock.js";
import { completion, replaying } from "../support/upstream.js";

const URL = "https://llm.example.test/v1/chat/completions";
const KEY = "an-imported-credential";
const request = JSON.stringify({ model: "gpt-4o", messages: [user("héllo")] });
const answer = completion("Hi ☃");
const base64 = (bytes) => Buffer.from(bytes).toString("base64");

const vcr = (root, body, responseBody, headers = "") => `${root}:
- request:
    method: post
    uri: ${URL}
    headers: { Authorization: [Bearer ${KEY}] }
    ${body}
  response:
    status: { code: 200, message: OK }
    headers: { Content-Type: [application/json]${headers} }
    ${responseBody}
`;

const harCall = (url, status) => ({
  request: {
    method: "POST",
    url,
    headers: [{ name: "Authorization", value: `Bearer ${KEY}` }],
    postData: { text: request },
  },
  response: {
    status,
    headers: [{ name: "Content-Encoding", value: "br" }],
    content: { mimeType: "application/json", encoding: "base64", text: base64(answer) },
  },
});

test.each([
  [
    "vcrpy.yaml",
    vcr(
      "interactions",
      `body: '${request}'`,
      `body: { string: !!binary "${base64(gzipSync(answer))}" }`,
      ", Content-Encoding: [gzip]",
    ),
  ],
  ["parsed.yaml", vcr("interactions", `parsed_body: ${request}`, `parsed_body: ${answer}`)],
  [
    "ruby.yml",
    vcr(
      "http_interactions",
      `body: { encoding: UTF-8, string: '${request}' }`,
      `body: { encoding: ASCII-8BIT, string: !binary "${base64(answer)}" }`,
    ),
  ],
  [
    "ruby64.yml",
    vcr(
      "http_interactions",
      `body: { base64_string: ${base64(request)} }`,
      `body: { base64_string: ${base64(answer)} }`,
    ),
  ],
  [
    "browser.har",
    `\uFEFF${JSON.stringify({ log: { entries: [harCall("https://example.test/login", 200), harCall(URL, 429), harCall(URL, 200)] } })}`,
  ],
])("%s replays once it is imported, with no key", async (name, text) => {
  const cwd = folder({ [name]: text });
  const scope = path.parse(name).name;
  expect(await tableread(["import", name, "--recordings", "out"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`1 call in out/${scope}.yaml`),
  });
  expect(readFileSync(path.join(cwd, "out", `${scope}.yaml`), "utf8")).not.toContain(KEY);
  expect((await chat((await replaying(path.join(cwd, "out"))).scope(scope), "héllo")).text).toBe(answer);
});

test.each([
  [{ "a.yaml": "steps: []" }, 2, /not a vcrpy or Ruby VCR cassette/],
  [{ "a.yaml": "interactions: [{ request: { method: get } }]" }, 2, /interactions\[0\]\.request\.uri/],
  [{ "a.yaml": "interactions: []" }, 1, /no model call to import/],
  [
    { "a.yaml": vcr("interactions", `body: '${request}'`, `parsed_body: ${answer}`), "recordings/a.yaml": "mine" },
    2,
    /already exists/,
  ],
])("what cannot be imported is explained (%#)", async (files, code, message) => {
  const run = await tableread(["import", "a.yaml"], { cwd: folder(files) });
  expect([run.code, run.stdout + run.stderr]).toEqual([code, expect.stringMatching(message)]);
});
