// The shape that docs/architecture.md describes.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");

/** Top first. A module may import only from later rows. */
const LAYERS = [
  ["bindings"],
  ["render"],
  ["usecases"],
  ["cw"],
  ["signoff"],
  ["checks", "review", "bootstrap"],
  ["ledger"],
  ["git"],
  ["process"],
  ["model"],
];
const rank = (name) => LAYERS.findIndex((row) => row.includes(name));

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

test("imports point down only", () => {
  expect(sources.filter(({ module }) => rank(module) < 0).map(({ file }) => file)).toEqual([]);
  expect(holding(/crate::\{/)).toEqual([]);
  const upwards = sources.flatMap(({ file, module, code }) =>
    [...code.matchAll(/crate::(\w+)/g)]
      .filter(([, imported]) => imported !== module && rank(imported) <= rank(module))
      .map(([, imported]) => `${file} imports ${imported}`),
  );
  expect(upwards).toEqual([]);
});

test("only the bindings know Node, and the model does no I/O", () => {
  const outside = sources.filter(({ module }) => module !== "bindings");
  expect(holding(/\bnapi(_derive)?::/, outside)).toEqual([]);
  const model = sources.filter(({ module }) => module === "model");
  expect(holding(/std::(fs|io|env|process|thread)\b|SystemTime|Instant/, model)).toEqual([]);
});

test("the rules and the use cases never ask which cw it is", () => {
  const inner = sources.filter(({ module }) => module === "model" || module === "usecases");
  expect(holding(/::Cw[12]\b/, inner)).toEqual(["model/engine.rs"]);
});

test("the manual names a real file for each of the eight rules", () => {
  const rows = [...readFileSync(join(ROOT, "docs/architecture.md"), "utf8").matchAll(/^\| (\d)\. .* \| `(.+?)` \|/gm)];
  expect(rows.map(([, number]) => number).join("")).toBe("12345678");
  for (const [, number, file] of rows) {
    expect(holding(new RegExp(`^//! Rule ${number}:`))).toEqual([file.replace("src/", "")]);
  }
});
