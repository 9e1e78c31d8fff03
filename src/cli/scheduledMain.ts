// The command, as a dashboard's child. The channel closes when the dashboard ends, even by kill -9.
if (process.connected) {
  process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));
  process.channel?.unref();
  await import("./main.js");
}
