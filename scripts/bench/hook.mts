// The injection hook on a long conversation.
//
// Its gain comes from looking only at the conversation's head, not from Rust.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createProject, PACKAGE_DIR } from "../support/project.mts";
import { interleave, milliseconds, type Row } from "./measure.mts";
import { openSession } from "./subjects.mts";

const MARKER = "superpowers:using-superpowers bootstrap for pi";
const TOOLS = ["read", "bash", "edit", "write", "cw_request_review"];

export async function hook(): Promise<Row[]> {
  using project = createProject();
  const session = openSession(project);
  const prose = readFileSync(join(PACKAGE_DIR, "skills/countersign/SKILL.md"));
  const messages = Array.from({ length: 2000 }, (_, index) => ({
    role: index % 2 === 0 ? "user" : "assistant",
    content: [{ type: "text", text: prose.toString("latin1", index % 500, (index % 500) + 2048) }],
  }));

  const { ours, theirs } = await interleave(1000, {
    // Pi fires both of its context events for each request.
    ours: () =>
      milliseconds(() => {
        session.inject(false, messages, TOOLS);
        assert.equal(session.inject(true, messages, TOOLS)?.[0]?.content.length, 2);
      }),
    theirs: () =>
      milliseconds(() => assert(!messages.some(({ content }) => content.some(({ text }) => text.includes(MARKER))))),
  });
  const work = "Injection hook, 2,000 messages of 2 KB";
  return [{ work, ours, beside: "a JS scan for the marker", theirs, unit: "ms", target: 0.1 }];
}
