// The shape that docs/architecture.md describes.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");

/** Each Rust file without its tests, which may reach upwards to check words. */
const sources = readdirSync(join(ROOT, "src"), { recursive: true })
  .map((file) => file.split(sep).join("/"))
  .filter((file) => file.endsWith(".rs") && file !== "lib.rs" && !/(^|\/)tests(\.rs$|\/)/.test(file))
  .map((file) => ({
    file,
    module: file.split("/")[0],
    code: readFileSync(join(ROOT, "src", file), "utf8").split(/^#\[cfg\(test\)\]\n(?:#.*\n)*mod \w+ \{/m)[0],
  }));
const holding = (pattern, among = sources) => among.filter(({ code }) => pattern.test(code)).map(({ file }) => file);

test("only the bindings know Node", () => {
  const outside = sources.filter(({ module }) => module !== "bindings");
  expect(holding(/\bnapi(_derive)?::/, outside)).toEqual([]);
});

test("the manual names a real file for each of the eight rules", () => {
  const rows = [...readFileSync(join(ROOT, "docs/architecture.md"), "utf8").matchAll(/^\| (\d)\. .* \| `(.+?)` \|/gm)];
  expect(rows.map(([, number]) => number).join("")).toBe("12345678");
  for (const [, number, file] of rows) {
    expect(holding(new RegExp(`^//! Rule ${number}:`))).toEqual([file.replace("src/", "")]);
  }
});
