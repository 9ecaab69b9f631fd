// Our own time in a submit and in the footer, at the usual size and at ten times that.
//
// A submit is uncommitted work on a new branch, from the call to its closing. Its check is `true`, it changes no test,
// and its reviewer answers at once. The usual size is 500 files, 10 of them changed, and 200 earlier changes to those
// same files in the ledger.
import { randomBytes } from "node:crypto";
import type { Session } from "../../index.js";
import { assertSigned, reviewOf, submit as startSubmit } from "../support/change.mts";
import { order } from "../support/model.mts";
import { startPi } from "../support/pi.mts";
import type { Project } from "../support/project.mts";
import { events } from "../support/wave.mts";
import { interleave, milliseconds, type Row } from "./measure.mts";
import { projectOf, repeatUnit, sourceFile } from "./sizes.mts";
import { openSession, runDirectly } from "./subjects.mts";

const USUAL = { files: 500, changed: 10, signedBefore: 200 };

class Subject implements Disposable {
  readonly project: Project;
  readonly session: Session;
  readonly #changed: number;
  #edits = 0;

  private constructor(scale: number) {
    this.project = projectOf(USUAL.files * scale);
    this.session = openSession(this.project);
    this.#changed = USUAL.changed * scale;
  }

  static async at(scale: number): Promise<Subject> {
    const subject = new Subject(scale);
    await subject.timeSubmit();
    repeatUnit(subject.project, "change:old-", USUAL.signedBefore * scale * events(subject.project).length);
    return subject;
  }

  edit(): void {
    const text = `// Edit ${this.#edits++}\n`;
    for (let index = 0; index < this.#changed; index++) this.project.write({ [sourceFile(index)]: text });
  }

  /** Uncommitted work on a new branch, from the call to its closing. Its check and its reviewer take no time. */
  async timeSubmit(): Promise<number> {
    this.project.git("switch", "--quiet", "--discard-changes", "--create", `work-${this.#edits}`, "main");
    this.edit();
    return this.#timeSigning("Edit the sources");
  }

  /** One more task on the current branch, after the last has been committed. */
  async timeTask(): Promise<number> {
    this.project.git("commit", "--quiet", "--all", "--allow-empty", "--message", "Task");
    this.edit();
    return this.#timeSigning(`Task ${this.#edits}`);
  }

  #timeSigning(summary: string): Promise<number> {
    return milliseconds(async () => {
      const review = reviewOf(await startSubmit(this.session, { summary, testCommand: "true" }));
      await review.judge("pass");
      assertSigned(await review.finish());
    });
  }

  timeFooter(): Promise<number> {
    this.edit();
    return milliseconds(() => this.session.footer());
  }

  [Symbol.dispose](): void {
    this.project[Symbol.dispose]();
  }
}

/** A prompt in which the model writes one file, after which the footer has to be worked out again. */
async function turns(large: Subject, usual: Subject): Promise<Record<"ours" | "theirs", number>> {
  await using largePi = await startPi(large.project);
  await using usualPi = await startPi(usual.project);
  let serial = 0;
  const write = () => order({ name: "write", args: { path: sourceFile(0), content: `// Turn ${serial++}\n` } });
  return await interleave(15, {
    ours: () => milliseconds(() => largePi.prompt(write())),
    theirs: () => milliseconds(() => usualPi.prompt(write())),
  });
}

/** Two like projects, of which one also holds 200 MB that git does not ignore. */
async function largeFile(): Promise<Row[]> {
  using ours = await Subject.at(1);
  using theirs = await Subject.at(1);
  ours.project.write({ "data.bin": randomBytes(200e6) });
  const times = await interleave(30, { ours: () => ours.timeSubmit(), theirs: () => theirs.timeSubmit() });
  const stored = ({ project }: Subject): number =>
    project
      .git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
      .split("\n")
      .reduce((sum, size) => sum + Number(size), 0);
  const sizes = { ours: stored(ours), theirs: stored(theirs) };
  return [
    { work: "A submit beside a 200 MB untracked file", beside: "without it", unit: "ms", target: 1.1, ...times },
    { work: "The same: all of git's objects afterwards", beside: "without it", unit: "bytes", target: 1, ...sizes },
  ];
}

/** Each task edits the same files. The later ones timed are the 26th to the 34th. */
async function thirtiethTask(): Promise<Row> {
  using first = await Subject.at(1);
  using later = await Subject.at(1);
  await later.timeSubmit();
  for (let task = 2; task < 25; task++) await later.timeTask();
  const times = await interleave(9, { ours: () => later.timeTask(), theirs: () => first.timeSubmit() });
  return { work: "The thirtieth task on a branch", beside: "the first", unit: "ms", target: 1.5, ...times };
}

export async function submit(): Promise<Row[]> {
  using usual = await Subject.at(1);
  using large = await Subject.at(10);
  const submits = await interleave(10, {
    usual: () => usual.timeSubmit(),
    large: () => large.timeSubmit(),
    node: () => milliseconds(() => runDirectly(process.execPath, ["-e", "0"], usual.project)),
  });
  const footers = await interleave(15, { ours: () => large.timeFooter(), theirs: () => usual.timeFooter() });
  const tenTimes = { beside: "the usual size", unit: "ms", target: 10 } as const;
  const besideNode = { beside: "`node -e 0`", theirs: submits.node, unit: "ms", target: 6 } as const;
  return [
    { work: "Our own time in a submit", ours: submits.usual, ...besideNode },
    { work: "The same at ten times the size", ours: submits.large, theirs: submits.usual, ...tenTimes },
    await thirtiethTask(),
    { work: "The footer at ten times the size", ...footers, ...tenTimes },
    {
      work: "A turn that writes a file, at ten times the size",
      ...(await turns(large, usual)),
      ...tenTimes,
      target: 1.5,
    },
    ...(await largeFile()),
  ];
}
