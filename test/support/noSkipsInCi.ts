/** In CI, a skipped test is a check that silently stopped running. */
export default class NoSkipsInCi {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    if (!process.env.CI || skipped.length === 0) return;
    console.error(`Skipped in CI:\n${skipped.map((test) => `  ${test.fullName}`).join("\n")}`);
    process.exitCode = 1;
  }
}
