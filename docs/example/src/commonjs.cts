// From CommonJS: ask what a role may do.
import assert = require("node:assert/strict");
import countersign = require("pi-countersign");

const { writes }: countersign.RoleActions = countersign.roleActions("dev");
assert.deepEqual(writes, ["execute", "test"]);
