// Writers share one ledger and are killed at random. No acknowledged event is lost or doubled, and it always opens.
import assert from "node:assert/strict";
import type { Call, CallResult, Workflow } from "../../api/index.js";
import { createProject } from "../support/project.mts";
import { Child } from "../support/child.mts";
import { AUTHOR, drive, events, open, succeeded, type Place, wave } from "../support/wave.mts";
import { count, Random, range } from "./support.mts";
import type { Row, Run } from "./support.mts";

const WRITERS = 8;

/** The most writes that a writer makes before its kill is on the way. */
const LIFE = 100;

let kept: Workflow | undefined;

/** Runs in a writer. The session's id names the one event that it makes. */
export function write(place: Place, sessionId: string, call: Call): Promise<CallResult> {
  return (kept ??= open(place)).run({ sessionId }, call);
}

export async function kills({ seed, quick }: Run): Promise<Row[]> {
  const writes = quick ? 1000 : 10_000;
  using project = createProject();
  const place = { cwd: project.cwd, env: project.env };
  const [observer, shared] = [open(place), wave("shared")];
  await drive(observer, shared.create);
  const [acknowledged, interrupted] = [new Set<string>(), new Set<string>()];

  async function writeUntilKilled(writer: Child, name: string, left: number): Promise<number> {
    const random = new Random(seed, name);
    const doomedAt = 1 + random.below(LIFE);
    for (const index of range(left)) {
      if (index === doomedAt) setTimeout(() => writer.kill(), random.below(10));
      const id = `${name}-${index}`;
      const call = index % 2 ? shared.design("true", id.repeat(1 + random.below(100))) : wave(id).create;
      const result = await writer.call(write, place, id, call).catch((error: unknown) => {
        if (!writer.wasKilled) throw error;
      });
      if (!result) {
        interrupted.add(id);
        return left - index;
      }
      succeeded(result);
      acknowledged.add(id);
    }
    return 0;
  }

  const keepWriting = async (slot: number): Promise<void> => {
    for (let life = 0, left = writes / WRITERS; left > 0; life++) {
      await using writer = new Child(import.meta.url);
      left = await writeUntilKilled(writer, `w${slot}-${life}`, left);
      writer.kill();
      assert.doesNotMatch(succeeded(await observer.run(AUTHOR, shared.status)).warning ?? "", /damaged/);
    }
  };
  await Promise.all(range(WRITERS).map(keepWriting));

  // One more write clears away a line that the last kill may have cut short.
  await drive(open(place), shared.abort);
  const written = events(place).slice(1, -1);
  const recorded = new Set(written.map(({ session }) => session));
  assert.equal(recorded.size, written.length, "An event is doubled.");
  assert.deepEqual(
    [...acknowledged].filter((id) => !recorded.has(id)),
    [],
    "Acknowledged events are lost.",
  );
  const unacknowledged = [...recorded].filter((id = "") => !acknowledged.has(id));
  assert.deepEqual(
    unacknowledged.filter((id = "") => !interrupted.has(id)),
    [],
    "Events come from nowhere.",
  );
  assert.ok(interrupted.size > 0, "No writer was killed during a write.");
  const created = written.filter(({ action }) => action === "create").map(({ unit }) => unit);
  for (const workflow of [observer, open(place)]) {
    const { data } = succeeded(await workflow.run(AUTHOR, { role: "lead", action: "list" }));
    assert.deepEqual(
      data.units.map(({ unitId }: { unitId: string }) => unitId).toSorted(),
      [shared.unitId, ...created].toSorted(),
    );
  }
  return [
    {
      scenario: "Writers killed at random",
      size: `${WRITERS} processes, ${count(acknowledged.size)} writes`,
      observed: `none lost or doubled; opened after each of ${interrupted.size} kills, ${unacknowledged.length} of them between write and reply`,
    },
  ];
}
