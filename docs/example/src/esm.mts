// From an ES module: put the bootstrap at the head of a conversation.
import assert from "node:assert/strict";
import { buildBootstrap, injectBootstrap } from "pi-countersign";

const messages = injectBootstrap([{ role: "user", content: "Add two numbers" }], buildBootstrap());
assert.equal(messages.length, 2);
