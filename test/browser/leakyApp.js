// A page that shows, logs and sends its secrets in every way that it can.
import { createServer } from "node:http";

const { SHOP_SECRET, SESSION, PORT } = process.env;
const escaped = SHOP_SECRET.replaceAll("&", "&amp;");

const page = `<!doctype html><link rel="stylesheet" href="/style.css">
<h1>Settings</h1><p>${escaped}</p><textarea>${escaped}</textarea><iframe src="/frame"></iframe><div></div><pre></pre>
<script>
  const secret = ${JSON.stringify(SHOP_SECRET)};
  document.querySelector("div").attachShadow({ mode: "open" }).append(secret);
  document.querySelector("pre").append(secret.slice(0, 4), secret.slice(4));
  console.error({ secret });
  const headers = { "x-auth": btoa("short") };
  fetch("/me?" + new URLSearchParams({ token: btoa("query") }), { method: "POST", headers, body: new URLSearchParams({ secret }) })
    .then((response) => response.text())
    .then((session) => document.querySelector("h1").after(session));
</script>`;

const ANSWERS = {
  "/style.css": [{ "content-type": "text/css" }, `h1 { color: rgb(1, 2, 3) } /* ${SHOP_SECRET} */`],
  "/frame": [{ "content-type": "text/html" }, escaped],
  "/me": [{ "set-cookie": `sid=${SESSION}; HttpOnly` }, SESSION],
};

createServer((request, response) => {
  const [headers, body] = ANSWERS[request.url.split("?")[0]] ?? [{ "content-type": "text/html" }, page];
  response.writeHead(200, headers).end(body);
}).listen(PORT, "127.0.0.1");
