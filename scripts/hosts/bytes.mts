// What the package adds to the first request of each host. The benchmark runs this with no network, and names a file.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { startPi } from "../support/pi.mts";
import type { HostName } from "./install.mts";
import { createMachine, type Machine } from "./machine.mts";

const bytes = (request: unknown): number => Buffer.byteLength(JSON.stringify(request));

async function addedTo(machine: Machine, host: HostName): Promise<number> {
  async function size(): Promise<number> {
    const first = machine.requests.length;
    await machine.prompt(host, "Hello");
    return bytes(machine.requests[first]?.body);
  }
  const bare = await size();
  await machine.setUp(host);
  return (await size()) - bare;
}

async function addedToPi(machine: Machine): Promise<number> {
  async function size(packages: string[]): Promise<number> {
    await using pi = await startPi(machine, { extension: false, settings: { packages } });
    return bytes((await pi.prompt("Hello")).requests[0]);
  }
  return (await size([machine.packageDir])) - (await size([]));
}

using machine = await createMachine(assert.ifError);
const added = {
  claude: await addedTo(machine, "claude"),
  codex: await addedTo(machine, "codex"),
  pi: await addedToPi(machine),
};
writeFileSync(process.argv[2] ?? "", JSON.stringify(added));
