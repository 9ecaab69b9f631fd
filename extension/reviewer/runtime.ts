// The reviewer's way to a model: the caller's own providers, keys and routers.
import type { ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";

export type ModelResponse = Awaited<ReturnType<ModelRuntime["completeSimple"]>>;

export interface RequestWatcher {
  /** May throw, and then the request is not sent. */
  beforeRequest(): void;
  afterRequest(response: ModelResponse): void;
}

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

/** The same runtime, with every request shown to `watcher`. A session's events leave out failed summary requests. */
export function watchRequests(runtime: ModelRuntime, watcher: RequestWatcher): ModelRuntime {
  const streamSimple: ModelRuntime["streamSimple"] = (model, context, options) => {
    watcher.beforeRequest();
    const stream = runtime.streamSimple(model, context, options);
    // The session awaits the same result, and reports a rejection.
    stream
      .result()
      .then((response) => watcher.afterRequest(response))
      .catch(() => {});
    return stream;
  };
  return new Proxy(runtime, {
    get(target, key): unknown {
      if (key === "streamSimple") return streamSimple;
      const member: unknown = Reflect.get(target, key);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}

/** A gateway that picks a model for itself names it in `responseModel`. */
export function answeringModelId(response: ModelResponse): string {
  return response.responseModel ?? response.model;
}
