// What the caller sees while a review runs: the time taken, and the latest tool calls.
const INTERVAL_MS = 500;
const CALLS_SHOWN = 5;
const LINE_LENGTH = 100;

export class Progress {
  readonly #startedAt: number = performance.now();
  readonly #listener: (text: string) => void;
  readonly #timer: NodeJS.Timeout;
  #calls: string[] = [];

  constructor(listener: (text: string) => void) {
    this.#listener = listener;
    this.#timer = setInterval(() => this.#report(), INTERVAL_MS);
    this.#report();
  }

  get elapsedMs(): number {
    return Math.round(performance.now() - this.#startedAt);
  }

  addCall(name: string, args: Record<string, unknown>): void {
    const values = Object.values(args).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
    // The model wrote these, and they go to a terminal.
    const line = [name, ...values].join(" ").replaceAll(/[\s\p{Cc}\p{Cf}]+/gu, " ");
    this.#calls = [...this.#calls, line.slice(0, LINE_LENGTH).toWellFormed()].slice(-CALLS_SHOWN);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #report(): void {
    try {
      this.#listener([`${Math.floor(this.elapsedMs / 1000)} s`, ...this.#calls].join("\n"));
    } catch {
      // A listener whose session has ended may throw, and an error in a timer would end Pi.
    }
  }
}
