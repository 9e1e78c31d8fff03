// Preloaded into each server, so that it can say what it has used: all threads, user and system time.
process.on("message", ({ collect }) => {
  if (collect) {
    // The second pass frees the buffers whose owners the first one found dead.
    globalThis.gc();
    globalThis.gc();
  }
  const { user, system } = process.cpuUsage();
  if (process.connected) process.send({ cpuMicros: user + system, ...process.memoryUsage() });
});
process.on("disconnect", () => process.exit());
