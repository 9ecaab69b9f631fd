// Lock files and LFS files are shown, or declared as not shown.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { verify } from "../api/index.js";
import { recordFile, recordOf } from "../scripts/support/records.mts";
import { ledgerEvents, ok, refused } from "./support/fixtures.ts";
import { blocker, branch } from "./support/submit.ts";

/** Passes the change, and gives its dossier with what the sign-off lists as not shown. */
async function signed(it) {
  ok(await it.submit());
  const dossier = await it.dossier();
  ok(await it.review());
  return { dossier, notShown: ledgerEvents(it.project).findLast(({ verdict }) => verdict).notShown ?? [] };
}

describe("a lock file", () => {
  function lock(version, host = "registry.example") {
    const entry = (index) => [
      `node_modules/p${index}`,
      { version, resolved: `https://${index === 7 ? host : "registry.example"}/p${index}-${version}.tgz` },
    ];
    const packages = Object.fromEntries(Array.from({ length: 200 }, (_, index) => entry(index)));
    return { "package-lock.json": JSON.stringify({ packages }, null, 2) };
  }

  test("whose resolved points at another host is shown", async () => {
    const it = branch(lock("1.0.0"));
    it.project.write(lock("1.0.0", "elsewhere.example"));
    const { dossier, notShown } = await signed(it);
    expect([dossier, notShown]).toEqual([
      expect.stringContaining('+      "resolved": "https://elsewhere.example/p7-'),
      [],
    ]);
  });

  test("with a diff past 20 KB gives its new hosts and changed versions, and is listed as not shown", async () => {
    const it = branch(lock("1.0.0"));
    it.project.write(lock("1.1.0", "elsewhere.example"));
    const { dossier, notShown } = await signed(it);
    expect(dossier).toContain("changed versions:]\nNew source: https://elsewhere.example\np0: 1.0.0 -> 1.1.0\n");
    expect([dossier.includes('resolved":'), notShown]).toEqual([false, ["package-lock.json"]]);
  });

  test("is in an increment when it has changed since, and not otherwise", async () => {
    const it = branch(lock("1.0.0"));
    const round = async (files) => {
      it.project.write(files);
      ok(await it.submit());
      const dossier = await it.dossier();
      ok(await it.review(blocker("Not yet")));
      return dossier.includes("elsewhere.example");
    };
    expect(await round({ "a.js": "1\n2\n" })).toBe(false);
    expect(await round(lock("1.0.0", "elsewhere.example"))).toBe(true);
    expect(await round({ "a.js": "1\n3\n" })).toBe(false);
  });
});

describe("an LFS file", () => {
  const ATTRIBUTES = { ".gitattributes": "*.sql filter=lfs diff=lfs merge=lfs -text\n" };

  /** The pointer that git-lfs would commit. With a project, the content is in its store. */
  function pointer(content, project) {
    const hash = createHash("sha256").update(content).digest("hex");
    project?.write({ [`.git/lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}/${hash}`]: content });
    return { "seed.sql": `version https://git-lfs.github.com/spec/v1\noid sha256:${hash}\nsize ${content.length}\n` };
  }
  const verified = ({ cwd, env }) => verify({ cwd, env });

  test("shows its text", async () => {
    const it = branch({ ...ATTRIBUTES, ...pointer("SELECT 1;\n") });
    pointer("SELECT 1;\n", it.project);
    it.project.write(pointer("DROP TABLE users;\n", it.project));
    const { dossier, notShown } = await signed(it);
    expect([dossier, notShown]).toEqual([
      expect.stringContaining("+++ b/seed.sql\n@@ -1 +1 @@\n-SELECT 1;\n+DROP TABLE users;\n"),
      [],
    ]);
  });

  test.each([
    ["absent", "SELECT 2;\n", false],
    ["binary", "\0\x01\x02", true],
    ["long", "SELECT 2;\n".repeat(40_000), true],
  ])("that is %s is listed as not shown, which verify accepts", async (_, content, isStored) => {
    const it = branch({ ...ATTRIBUTES, ...pointer("SELECT 1;\n") });
    it.project.commit(pointer(content, isStored ? it.project : undefined));
    const { dossier, notShown } = await signed(it);
    expect([dossier, notShown]).toEqual([expect.stringContaining("- seed.sql (in Git LFS)"), ["seed.sql"]]);
    expect(await verified(it.project)).toMatchObject({ ok: true, signOffs: [{ notShown }] });
  });

  test.each([
    ["a tracked file", { "seed.sql": "SELECT 1;\n" }],
    ["a new file", {}],
  ])("cannot be made of %s to hide it", async (_, onMain) => {
    const it = branch(onMain);
    const moved = async (content, project) => {
      it.project.write({ ...ATTRIBUTES, ...pointer(content, project) });
      ok(await it.submit());
      return it.reviewer.call("cw_review", { action: "status", unitId: it.unitId });
    };
    refused(await moved("DROP TABLE users;\n"), "unproven", /moves seed\.sql into Git LFS.*git lfs fetch/);
    const padded = `${"SELECT 1;\n".repeat(40_000)}DROP TABLE users;\n`;
    expect(ok(await moved(padded, it.project)).dossier).toContain("+DROP TABLE users;");
    ok(await moved(padded.repeat(3), it.project));
    refused(await it.review(), "unproven", "largest files: seed.sql");
  });

  test("that was text on the target does not verify as not shown", async () => {
    const { project } = branch({ "seed.sql": "SELECT 1;\n" });
    project.commit(pointer("DROP TABLE users;\n"));
    project.commit(recordFile(recordOf(project, "main", { notShown: ["seed.sql"] })));
    expect(await verified(project)).toMatchObject({ ok: false, uncovered: ["seed.sql"] });
  });
});

test("a stray file that puts the diff past its limit is named first", async () => {
  const long = "a line\n".repeat(400_000);
  const it = branch({ "long.txt": long });
  it.project.write({ "a.js": "code\n", "export.csv": "1,2,3\n".repeat(200_000), "long.txt": `${long}one more\n` });
  ok(await it.submit());
  refused(await it.review(), "unproven", /Its largest files: export\.csv \(1200000 bytes\), .*have git ignore it/);
});
