// What a real Pi tells us of the shell in which it runs the agent's commands.
import { join } from "node:path";
import { expect, test } from "vitest";
import { startPi } from "../scripts/support/pi.mts";
import { PACKAGE_DIR } from "../scripts/support/project.mts";
import { scratch } from "./support/fixtures.ts";

const PROBE = `
import { toolCall } from ${JSON.stringify(join(PACKAGE_DIR, "extension/shell.ts"))};
export default (pi) =>
  pi.registerCommand("shell", { handler: async (_, ctx) => ctx.ui.notify(JSON.stringify(toolCall(pi, ctx, {}).shell)) });
`;

test.each([
  ["--approve", { program: "/bin/sh", prefix: "project" }],
  ["--no-approve", { program: expect.stringMatching(/bash/), prefix: "user" }],
])("a project's shell settings count only if it is trusted (%s)", async (flag, expected) => {
  const project = scratch();
  const settings = JSON.stringify({ shellPath: "/bin/sh", shellCommandPrefix: "project" });
  project.write({ "probe.ts": PROBE, ".pi/settings.json": settings });
  const extension = join(project.cwd, "probe.ts");
  await using pi = await startPi(project, { extension, args: [flag], settings: { shellCommandPrefix: "user" } });
  const { notices } = await pi.prompt("/shell");
  expect(JSON.parse(notices)).toEqual({ ...expected, binDir: join(project.agentDir, "bin") });
});
