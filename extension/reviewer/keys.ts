// A provider may quote the key in its error, and a review's errors are stored.
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";

/** Anything shorter is a local server's placeholder, such as "ollama", and may be an ordinary word. */
const SHORTEST_KEY = 12;
/** Looking up a key may refresh a token over the network. */
const LOOKUP_MS = 2000;

export async function keysOf(runtime: ModelRuntime, providers: Iterable<string>): Promise<string[]> {
  const signal = AbortSignal.timeout(LOOKUP_MS);
  const lookups = await Promise.allSettled(Array.from(providers, (provider) => runtime.getAuth(provider, { signal })));
  return lookups
    .map((lookup) => (lookup.status === "fulfilled" && lookup.value?.auth.apiKey) || "")
    .filter((key) => key.length >= SHORTEST_KEY);
}

export function maskKeys(text: string, keys: string[]): string {
  return keys.reduce((masked, key) => masked.replaceAll(key, "***"), text);
}
