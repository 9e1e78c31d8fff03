import type { HttpExchange, TracedClient } from "./TracedClient.js";

/**
 * An app that routes on `request.url === "/chat"` does not know its own route with `?__trace_id=` after it. So a
 * conversation that `neverBegan`, and missed a route, is played with plain URLs. That counts only if the route is then found.
 */
export async function withPlainUrlsIfNeeded<Outcome>(
  client: TracedClient,
  play: () => Promise<Outcome>,
  neverBegan: (outcome: Outcome) => boolean,
): Promise<Outcome> {
  const { exchanges } = client;
  const start = exchanges.length;
  const marked = await play();
  const missed = new Set(exchanges.slice(start).filter(missedRoute).map(routeOf));
  if (!client.marksUrls || missed.size === 0 || !neverBegan(marked)) return marked;

  const restart = exchanges.length;
  client.marksUrls = false;
  const plain = await play();
  const found = exchanges.slice(restart).some((each) => missed.has(routeOf(each)) && !missedRoute(each));
  return found || !neverBegan(plain) ? plain : marked;
}

/** A small server often answers with its page wherever no route fits. */
function missedRoute({ request, response }: HttpExchange): boolean {
  const isPage = response?.status === 200 && (response.headers["content-type"] ?? "").startsWith("text/html");
  return response?.status === 404 || (request.method !== "GET" && isPage);
}

function routeOf({ request }: HttpExchange): string {
  return `${request.method} ${new URL(request.url).pathname}`;
}
