// A disk that fills during a submit. The room grows from round to round, so each write in turn is the one that fails.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Child } from "../support/child.mts";
import type { Project } from "../support/project.mts";
import { succeeded } from "../support/wave.mts";
import { assertNothingLeft, Audit, createWorkplace, deskOf, sign, submission, usersOwn } from "./audit.mts";
import { limit, mayMount, OWN_MOUNTS, type Row, type Run, Tally } from "./support.mts";

const KB = 1024;

/** It does not compress, so git needs room for all of it. */
const noise = (bytes: number): string => randomBytes(bytes).toString("base64");

/** Leaves this many bytes, until it is disposed of. */
type Squeeze = (room: number) => Disposable;

/** What a round changes besides the value. */
type Files = (room: number) => Record<string, string | Uint8Array>;

/** It passes without the change, so red evidence that says `fails` has blamed the change for the disk. */
const idleTest: Files = (room) => ({ "tests/value.sh": `true ${room}\n` });

function mountSmallDisk(project: Project, dir: string): Squeeze & Disposable {
  const aside = join(project.root, "aside");
  cpSync(dir, aside, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=16m", "tmpfs", dir]);
  cpSync(aside, dir, { recursive: true });
  const ballast = join(dir, "ballast");
  const squeeze: Squeeze = (room) => {
    const { bavail, bsize } = statfsSync(dir);
    writeFileSync(ballast, Buffer.alloc(bavail * bsize - room));
    return { [Symbol.dispose]: () => rmSync(ballast) };
  };
  return Object.assign(squeeze, { [Symbol.dispose]: () => void execFileSync("umount", [dir]) });
}

/** Stops at the first round in which the room makes no difference. */
async function starve(project: Project, squeeze: Squeeze, rooms: Iterable<number>, files: Files) {
  const [desk, audit, tally] = [deskOf(project), new Audit(project), new Tally()];
  const needsRoom = submission(desk, "head -c 20000 /dev/zero > test.out && rm test.out");
  for (const room of rooms) {
    project.write({ "value.txt": `v${room}\n`, ...files(room) });
    const before = usersOwn(project);
    const squeezed = squeeze(room);
    const result = await sign(desk, needsRoom).finally(() => squeezed[Symbol.dispose]());
    const red = result.ok ? result.data.red.outcome : undefined;
    if (result.ok) assert.match(red, /^(inconclusive|none)$/, result.stdout);
    else assert.match(result.code, /^(io|git_failed|spawn_failed|no_verdict)$/, result.error);
    const reason = audit.run().findLast(({ action }) => action === "red")?.reason?.kind ?? "";
    const isHampered = /^(noCopy|diskFull|controlFailed)$/.test(reason);
    const signed = isHampered ? "signed with inconclusive red evidence" : "signed";
    tally.add(result.ok ? signed : `\`${result.code}\``);
    assert.deepEqual(usersOwn(project), before);

    assert.ok(succeeded(await sign(desk, needsRoom)).data.signed);
    audit.run();
    project.git("add", ".");
    project.git("commit", "-m", "Signed work");
    if (result.ok && !result.warning && !isHampered) break;
  }
  assert.ok(tally.size > 1, `The disk made no difference: ${String(tally)}.`);
  await assertNothingLeft(project);
  return `${String(tally)}; signed each time once mended`;
}

function* steps(step: number): Iterable<number> {
  for (let room = 0; room < 1024 * KB; room += step) yield room;
}

export async function fullRepository(step: number): Promise<Row> {
  using project = createWorkplace();
  project.commit({ "tests/value.sh": "true\n" });
  using squeeze = mountSmallDisk(project, join(project.cwd, ".git"));
  const observed = await starve(project, squeeze, steps(step), () => ({ "data.txt": noise(8 * KB) }));
  return {
    scenario: "Full disk during a snapshot",
    size: `\`.git\` on a tmpfs, ${step / KB} KB more each time`,
    observed,
  };
}

export async function fullFolder(variable: "TMPDIR" | "HOME", step: number): Promise<Row> {
  using project = createWorkplace();
  project.commit({ "data.txt": noise(30 * KB) });
  using squeeze = mountSmallDisk(project, project.env[variable]!);
  const observed = await starve(project, squeeze, steps(step), idleTest);
  const size = `${variable === "HOME" ? "The bench" : variable} on a tmpfs, ${step / KB} KB more each time`;
  return { scenario: "Full disk during red evidence", size, observed };
}

/** The first limit stops the new file's object, and the second the copy of the old file. */
export async function fileSizeLimit(): Promise<Row> {
  using project = createWorkplace();
  project.commit({ "old.txt": noise(600 * KB) });
  const squeeze: Squeeze = (room) => {
    limit("fsize", room);
    return { [Symbol.dispose]: () => limit("fsize", "unlimited") };
  };
  const rooms = [50 * KB, 400 * KB, 4000 * KB];
  const observed = await starve(project, squeeze, rooms, (room) => ({
    ...idleTest(room),
    "data.bin": randomBytes(100 * KB),
  }));
  return { scenario: "Full disk during both", size: "3 file-size limits", observed };
}

export async function disks({ quick }: Run): Promise<Row[]> {
  const rows: Row[] = [];
  if (mayMount()) {
    await using first = new Child(import.meta.url, OWN_MOUNTS);
    await using second = new Child(import.meta.url, OWN_MOUNTS);
    await using third = new Child(import.meta.url, OWN_MOUNTS);
    rows.push(await first.call(fullRepository, (quick ? 32 : 4) * KB));
    rows.push(await second.call(fullFolder, "TMPDIR", (quick ? 16 : 4) * KB));
    rows.push(await third.call(fullFolder, "HOME", (quick ? 40 : 8) * KB));
  }
  await using child = new Child(import.meta.url);
  return [...rows, await child.call(fileSizeLimit)];
}
