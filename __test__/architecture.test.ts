// The shape that docs/architecture.md describes.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");
const manual = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");

/** Each Rust file without its tests, which may reach upwards to check words. */
const sources = readdirSync(join(ROOT, "src"), { recursive: true })
  .map((file) => file.split(sep).join("/"))
  .filter((file) => file.endsWith(".rs") && file !== "lib.rs" && !/(^|\/)(tests|fixture)(\.rs$|\/)/.test(file))
  .map((file) => ({
    file,
    module: file.split(/[/.]/)[0],
    code: readFileSync(join(ROOT, "src", file), "utf8").split(/^#\[cfg\(test\)\]\n(?:#.*\n)*mod \w+ \{/m)[0],
  }));
const holding = (pattern, among = sources) => among.filter(({ code }) => pattern.test(code)).map(({ file }) => file);

test("imports point down the manual's list only", () => {
  const folders = [...manual.matchAll(/^\| `src\/(\w+)\/` \|/gm)].map(([, folder]) => folder);
  const order = [...folders, "tool", "view", "actor", "failure", "ids", "text"];
  expect(new Set(sources.map(({ module }) => module))).toEqual(new Set(order));
  const upwards = sources.flatMap(({ file, module, code }) =>
    [...code.matchAll(/\bcrate::(\w+)/g)]
      .filter(([, used]) => order.indexOf(used) < order.indexOf(module))
      .map(([, used]) => `${file} uses ${used}`),
  );
  expect(upwards).toEqual([]);
});

test("a change, its evidence and its verification name no role, action or engine", () => {
  const core = sources.filter(({ module }) => ["change", "evidence", "verify"].includes(module));
  expect(core.length).toBeGreaterThan(0);
  expect(holding(/(\b|_)(role|action|engine)s?(\b|_)|cw_(lead|planning|wave|dev|review)/i, core)).toEqual([]);
});

test("each file that the manual names is there", () => {
  const named = [...manual.matchAll(/`((?:\w+\/)+[\w.]*)`/g)].map(([, path]) => path);
  expect(named).toContain("src/change/submit.rs");
  expect(named.filter((path) => !existsSync(join(ROOT, path)) && !existsSync(join(ROOT, "src", path)))).toEqual([]);
});

test("only the bindings know Node", () => {
  const outside = sources.filter(({ module }) => module !== "bindings");
  expect(holding(/\bnapi(_derive)?::/, outside)).toEqual([]);
});

test("the manual names a real file for each of the eight rules", () => {
  const rows = [...manual.matchAll(/^\| (\d)\. .* \| `(.+?)` \|/gm)];
  expect(rows.map(([, number]) => number).join("")).toBe("12345678");
  for (const [, number, file] of rows) {
    expect(holding(new RegExp(`^//! Rule ${number}:`))).toEqual([file.replace("src/", "")]);
  }
});
