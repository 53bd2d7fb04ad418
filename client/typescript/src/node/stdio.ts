// A daemon of the caller's own: a child process that speaks the protocol on its stdio.

import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { ConnectionFailed } from "../errors.js";
import { Lines } from "../lines.js";
import type { Channel, Receiver } from "../transport.js";

export async function openChild(
  [program, ...args]: [string, ...string[]],
  home: string,
  receiver: Receiver,
): Promise<Channel> {
  const child = spawn(program, [...args, "serve", "--stdio"], {
    env: { ...process.env, CODEWORK_HOME: home },
    stdio: ["pipe", "pipe", "inherit"],
    // In a session of its own, so that Ctrl-C leaves it alive to close its sandboxes.
    detached: process.platform !== "win32",
  });
  await once(child, "spawn").catch((error: Error) => {
    throw new ConnectionFailed(
      `No daemon is running on ${home}, and none can be started: ${error.message}. Put \`codework\` on PATH, ` +
        "or run `codework serve` and give its URL and token to `connect`, or set CODEWORK_SERVER.",
    );
  });
  const exited = new Promise((resolve) => child.on("exit", resolve));
  let failure: ConnectionFailed | undefined = new ConnectionFailed(
    "The embedded daemon could not start; its message is on stderr.",
  );
  const lines = new Lines();
  child.stdout.setEncoding("utf8").on("data", (piece: string) => {
    failure = undefined;
    for (const line of lines.add(piece)) receiver.message(line);
  });
  child.stdout.on("close", () => receiver.ended(failure));
  child.stdin.on("error", () => {}); // Its end is reported above.
  const setBusy = (busy: boolean) => {
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket])
      handle[busy ? "ref" : "unref"]();
  };
  return {
    send: (message) => child.stdin.write(message + "\n"),
    setBusy,
    async close() {
      child.stdin.end();
      child.kill();
      await exited;
    },
  };
}
