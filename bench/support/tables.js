/** Rows with a `ratio` compare servers; the others stand against a limit of their own. */
export function printTables(rows) {
  print(
    ["Case", "Work", "tableread", "aimock", "Bare `node:http`", "Times better", "Target", "Met"],
    rows
      .filter((row) => "ratio" in row)
      .map(({ name, work, figures, ratio, target }) => [
        `\`${name}\``,
        work,
        ...figures,
        // Down, so that a miss never reads as a pass.
        (Math.floor(ratio * 100) / 100).toFixed(2),
        target ?? "",
        target === undefined ? "" : verdict(ratio >= target),
      ]),
  );
  print(
    ["Case", "Work", "Measured", "Target", "Met"],
    rows
      .filter((row) => !("ratio" in row))
      .map(({ name, work, measured, target, met }) => [`\`${name}\``, work, measured, target, verdict(met)]),
  );
}

function verdict(met) {
  return met ? "yes" : "**no**";
}

function print(head, rows) {
  if (rows.length === 0) return;
  for (const cells of [head, head.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
  console.log();
}
