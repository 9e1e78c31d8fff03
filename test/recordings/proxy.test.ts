import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../support/cli.js";
import { folder } from "../support/folder.js";
import { chat } from "../support/mock.js";
import { findOpenssl } from "../support/openssl.js";
import { completion, JSON_TYPE } from "../support/upstream.js";

const HOST = "provider.invalid";

const hasOpenssl = findOpenssl() !== undefined;
if (!hasOpenssl)
  process.stderr.write("Skipping the proxy tests: there is no OpenSSL. Run: node scripts/ensurePrograms.js\n");

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** A provider with a certificate of its own, and a proxy that is the only way to reach it by its name. */
async function network() {
  const cwd = folder();
  const certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext";
  execFileSync("openssl", [...certify.split(" "), `subjectAltName=DNS:${HOST},IP:127.0.0.1`], { cwd, stdio: "ignore" });
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(path.join(cwd, name)));
  const provider = await listening(
    createTlsServer({ key, cert }, (_request, response) => response.writeHead(200, JSON_TYPE).end(completion("Hello"))),
  );
  const tunnels = [];
  const proxy = await listening(
    createServer().on("connect", ({ url, headers }, socket) => {
      tunnels.push(url);
      socket.on("error", () => {});
      if (headers["proxy-authorization"] !== `Basic ${btoa("ada:right-word")}`)
        return void socket.end("HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(provider, "127.0.0.1").on("error", () => {})).pipe(socket);
    }),
  );
  const ask = async (upstream, https_proxy) => {
    const env = { https_proxy, no_proxy: "", NO_PROXY: "", NODE_EXTRA_CA_CERTS: path.join(cwd, "cert.pem") };
    const recordings = folder();
    const mock = await serve(["--record", "--recordings", recordings, "--provider-openai", upstream], { cwd, env });
    return { ...(await chat(mock, "hi")), saved: readdirSync(recordings).length };
  };
  return { ask, tunnels, provider, proxyWith: (password) => `http://ada:${password}@127.0.0.1:${proxy}` };
}

describe.skipIf(!hasOpenssl)("behind a proxy", () => {
  test("a call is recorded through the environment's proxy, unless its upstream is on loopback", async () => {
    const { ask, tunnels, provider, proxyWith } = await network();
    for (const upstream of [`https://${HOST}`, `https://127.0.0.1:${provider}`])
      expect(await ask(upstream, proxyWith("right-word"))).toMatchObject({ said: "Hello", saved: 1 });
    expect(tunnels).toEqual([`${HOST}:443`]);
  });

  test("a proxy's refusal is not saved as the provider's answer, and its password is not shown", async () => {
    const { ask, proxyWith } = await network();
    for (const [proxy, cause] of [
      [proxyWith("wrong-word"), /the proxy answered 404\. Check its URL, HTTPS_PROXY/],
      [proxyWith("wrong-word").replace("http", "socks5"), /proxy is not an http or https URL/],
    ]) {
      const { status, json, saved } = await ask(`https://${HOST}`, proxy);
      expect([status, json.error.message, saved]).toEqual([502, expect.stringMatching(cause), 0]);
      expect(json.error.message).not.toContain("wrong-word");
    }
  });
});
