// The reviewer's way to a model: the caller's own providers, keys and routers.
import type { ExtensionAPI, ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";
import type { ReviewLine } from "../../index.js";

type ModelResponse = Awaited<ReturnType<ModelRuntime["completeSimple"]>>;

const USAGE_KIND = "countersign-review";
/** Looking up a key may refresh a token over the network. */
const LOOKUP_MS = 2000;

/**
 * The field is private, but nothing public gives the same route. A copied runtime lacks `--api-key` and virtual models.
 * `modelRegistry.streamSimple` tells a router that each request stands alone, and hides the context window that
 * compaction needs.
 */
export function callersRuntime(ctx: ExtensionContext): ModelRuntime {
  const { runtime } = ctx.modelRegistry as unknown as { runtime?: ModelRuntime };
  if (typeof runtime?.streamSimple !== "function") throw new Error("This Pi has no modelRegistry.runtime.");
  return runtime;
}

/** A gateway that picks a model for itself names it in `responseModel`. */
export function answeringModelId(response: ModelResponse): string {
  return response.responseModel ?? response.model;
}

/** Adds one request to the caller's session cost, under its own model. A tool result must not carry it again. */
function book(pi: ExtensionAPI, response: ModelResponse): void {
  const { provider, usage } = response;
  if (usage.cost.total + usage.input + usage.output + usage.cacheRead + usage.cacheWrite === 0) return;
  try {
    pi.appendUsage({ kind: USAGE_KIND, provider, model: answeringModelId(response), usage });
  } catch {
    // The caller's session has been replaced or reloaded. The ledger still gets the cost.
  }
}

/** Shows the review every request. A session's events leave out failed summary requests. */
export class Requests {
  readonly runtime: ModelRuntime;
  readonly #failedProviders: Set<string> = new Set();

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, line: ReviewLine, onRefused: () => void) {
    const runtime = callersRuntime(ctx);
    const streamSimple: ModelRuntime["streamSimple"] = (model, context, options) => {
      if (!line.mayRequest()) {
        onRefused();
        throw new Error("The review is over.");
      }
      const stream = runtime.streamSimple(model, context, options);
      const note = (response: ModelResponse): void => {
        if (response.stopReason === "error") this.#failedProviders.add(response.provider);
        line.noteTrouble(response.errorMessage);
        book(pi, response);
        line.noteUsage(JSON.stringify(response.usage));
      };
      // The session awaits the same result, and reports a rejection.
      stream
        .result()
        .then(note)
        .catch(() => {});
      return stream;
    };
    this.runtime = new Proxy(runtime, {
      get(target, key): unknown {
        if (key === "streamSimple") return streamSimple;
        const member: unknown = Reflect.get(target, key);
        return typeof member === "function" ? member.bind(target) : member;
      },
    });
  }

  /** A provider may quote the key in its error, and a review's errors are stored. */
  async keysOfFailed(): Promise<string[]> {
    const signal = AbortSignal.timeout(LOOKUP_MS);
    const lookups = Array.from(this.#failedProviders, (provider) => this.runtime.getAuth(provider, { signal }));
    const keys = (await Promise.allSettled(lookups)).map((it) => it.status === "fulfilled" && it.value?.auth.apiKey);
    return keys.filter((key) => typeof key === "string");
  }
}
