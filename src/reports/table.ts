import stringWidth from "string-width";

/** Rows as aligned columns, for a terminal. */
export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => stringWidth(row[column] ?? ""))));
  const pad = (text: string, column: number): string => text + " ".repeat((widths[column] ?? 0) - stringWidth(text));
  return rows.map((row) => row.map(pad).join("   ").trimEnd()).join("\n");
}
