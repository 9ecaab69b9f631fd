// Timing side by side. Only a ratio from one run means anything, so the contenders take turns.

export interface Row {
  work: string;
  ours: number;
  beside: string;
  theirs: number;
  unit: "ms" | "MB" | "bytes" | "count";
  /** The most that `ours / theirs` may be. */
  target?: number;
  /** The most that `ours` may be, for work whose cost does not depend on the machine. */
  limit?: number;
}

export function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)] ?? Number.NaN;
}

export async function milliseconds(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Each contender's median. The order is reversed every round, and a tenth as many rounds come first to warm up. */
export async function interleave<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const lanes = Object.entries<() => Promise<number>>(contenders).map(([name, sample]) => ({
    name,
    sample,
    samples: [] as number[],
  }));
  for (let round = -Math.ceil(rounds / 10); round < rounds; round++) {
    for (const { sample, samples } of round % 2 === 0 ? lanes : lanes.toReversed()) {
      const value = await sample();
      if (round >= 0) samples.push(value);
    }
  }
  return Object.fromEntries(lanes.map(({ name, samples }) => [name, median(samples)])) as Record<Name, number>;
}
