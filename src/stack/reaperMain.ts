// A process of its own. Its input closes when its owner dies, even by kill -9, and it then ends the owner's tree.
import { endTree } from "./processTree.js";

const [group, marker = "", started] = process.argv.slice(2);
process.stdin.resume().on("close", () => void endTree({ group: Number(group), marker, started: Number(started) }));
