// One use of `/countersign`, as each subcommand gets it.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Host } from "./host.ts";

export interface Invocation {
  host: Host;
  ctx: ExtensionCommandContext;
  name: string;
  /** The word after the name, and all after that. */
  unitId: string;
  comment: string;
  /** All that follows the name, as it was typed. */
  rest: string;
}
