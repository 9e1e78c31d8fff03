import { createHash } from "node:crypto";
import { Markup, markup } from "../markup.js";
import { STYLE } from "./style.js";

/** Lets a content security policy allow our style sheet and no other. */
export const STYLE_SOURCE = `'sha256-${createHash("sha256").update(STYLE).digest("base64")}'`;

interface PageParts {
  title: string;
  head: Markup;
  heading: Markup;
  byline: Markup;
  tally: Markup;
  status?: Markup;
  problems: string[];
  overview: Markup;
  details?: Markup;
}

/** The frame that the report and the dashboard share. */
export function page({ title, head, heading, byline, tally, status, problems, overview, details }: PageParts): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
${head}
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header class="top"><div><h1><span class="brand">tableread /</span> ${heading}</h1><p class="hint">${byline}</p></div><ul class="tally" aria-label="Cells by state" aria-live="polite">${tally}</ul>${status}</header>
<div id="problems" role="alert">${problems.map((problem) => markup`<pre class="problem red">${problem}</pre>`)}</div>
<main><div id="overview">${overview}</div><div id="details">${details}</div></main>
</body>
</html>
`.text;
}
