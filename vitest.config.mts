import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // `npm run test:hosts` installs those hosts, and cuts off the network.
    include: [process.env.COUNTERSIGN_TEST_HOSTS ? "__test__/hosts/*.test.ts" : "__test__/*.test.ts"],
    // These tests start real Pis and child processes. The limits only catch a hang.
    testTimeout: 240_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
    maxWorkers: availableParallelism(),
  },
});
