// What the compiler accepts and refuses. Nothing here is run.
import { type CallResult, resolveCw, roleActions, type Workflow } from "pi-countersign";

export function describe(result: CallResult): string {
  // @ts-expect-error: check `ok` before reading either side's fields.
  void result.stdout;
  if (result.ok) {
    // @ts-expect-error: a success has no code.
    void result.code;
    return result.stdout;
  }
  // @ts-expect-error: the codes are a closed set.
  void (result.code === "no_such_code");
  return `${result.code}: ${result.error}`;
}

export async function cwVersion(): Promise<string> {
  const cw = await resolveCw();
  return cw.ok ? cw.version : cw.error;
}

export async function misuse(workflow: Workflow): Promise<void> {
  // @ts-expect-error: there is no such role.
  roleActions("boss");
  // @ts-expect-error: every call says who makes it.
  await workflow.run({}, { role: "dev", action: "status" });
  // @ts-expect-error: `input` is JSON text.
  await workflow.run({ sessionId: "a" }, { role: "wave", action: "design", input: {} });
}
