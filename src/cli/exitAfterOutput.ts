/** For commands that load the user's code, which may have left a timer or a socket open. */
export function exitAfterOutput(output: string, status: number): void {
  process.stdout.write(output, () => process.stderr.write("", () => process.exit(status)));
}
