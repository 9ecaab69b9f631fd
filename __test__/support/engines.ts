// The three engines, each with the inputs that it wants. COUNTERSIGN_TEST_CW1 and _CW2 name a real cw to use.
import { join } from "node:path";

export const FAKE_CW1 = join(import.meta.dirname, "fake-cw1.cjs");
export const FAKE_CW2 = join(import.meta.dirname, "fake-cw2.cjs");

/**
 * Passes only if `<slug>.txt` says "right", and reports in the ways that both cw versions look for.
 * It finds the file by a pattern, because cw 2.x takes a file that a command names for a test.
 */
export const check = (slug) =>
  `if grep -q right ${slug}.tx?; then echo "A1 PASS"; echo "1 passed"; else echo "A1 FAIL"; echo "1 failed"; exit 1; fi`;

const SPLIT = [
  { slug: "add", dependsOn: [] },
  { slug: "sub", dependsOn: ["add"] },
];

export const builtin = {
  name: "the built-in engine",
  id: (slug, layer = "wave") => `${layer}:${slug}`,
  childId: (parent, slug) => `wave:${parent}::${slug}`,
  design: (testCommand, summary = "The plan") => ({ summary, acceptance: ["It is right"], testCommand }),
  replan: (testCommand) => ({ ...builtin.design(testCommand), reason: "Another command" }),
  split: { summary: "Two steps", split: SPLIT.map((entry) => ({ ...entry, objective: `Do ${entry.slug}` })) },
  retrospect: () => ({ note: "Fine" }),
};

const reviewed = (ids) => ids.map((itemId) => ({ itemId, outcome: "fulfilled" }));
const DESIGN_ITEMS = ["necessity", "sufficiency", "alternatives", "T1", "R1"];
const CODE_ITEMS = ["necessityMet", "sufficiencyMet", "alternativesReconsidered", "readability", "architecture"];

export const cw1 = {
  ...builtin,
  name: "cw 1.x",
  program: process.env.COUNTERSIGN_TEST_CW1 ?? FAKE_CW1,
  design: (testCommand, name = "The plan") => ({
    testCases: [{ id: "TC1", status: "active", name, scenario: "x", input: "x", expected: "x", type: "unit" }],
    tasks: [],
    files: [],
    contracts: [],
    testCommand,
  }),
  replan: (testCommand) => ({ abandonedIds: [], note: "Another command", testCommand }),
  split: {
    techChoices: [{ id: "C1", status: "active", area: "x", choice: "x", alternatives: [], rationale: "x" }],
    interfaces: [],
    dataModels: [],
    errorSpecs: [],
    split: SPLIT.map((entry) => ({ ...entry, description: `Do ${entry.slug}` })),
  },
  test: {
    testJudgment: {
      necessityMet: "x",
      sufficiencyMet: { gapsConfirmed: [], gapsNewlyFound: [], overlapsConfirmed: [] },
      alternativesReconsidered: "x",
      tradeoffCostRealized: [{ tradeoffRef: "T1", costRealized: false }],
      riskOutcome: [{ riskRef: "R1", outcome: "not-materialized" }],
    },
  },
  retrospect: (unitId) => ({
    retrospectData: unitId.startsWith("wave:")
      ? { reviewedItems: reviewed([...DESIGN_ITEMS, ...CODE_ITEMS]), lessonsLearned: "Fine" }
      : {
          reviewedItems: reviewed(DESIGN_ITEMS),
          lessonsLearned: "Fine",
          deliveryVerdict: "delivered",
          childUnitIdsEvidence: SPLIT.map(({ slug }) => ({ childId: `wave:calc::${slug}`, status: "closed" })),
          splitFulfillment: SPLIT.map(({ slug }) => ({ splitSlug: slug, verdict: "delivered" })),
        },
  }),
  judgment: {
    designReviewJudgment: {
      necessity: "x",
      sufficiency: { gaps: [], overlaps: [], meceNote: "x" },
      alternatives: "x",
      tradeoffs: [{ id: "T1", decision: "x", reason: "x", cost: "x" }],
      risks: [{ id: "R1", item: "x", severity: "low", mitigation: "x" }],
      layerSpecific: {
        testCaseCoverageNote: "x",
        boundaryConditionNote: "x",
        mockStrategyNote: "x",
        tddRedReadinessNote: "x",
      },
    },
  },
  /** What follows `cw` in a shell command that approves the design of wave "add". */
  selfApproval: () => `design-review --unitId=wave:add --input=- <<'END'\n${JSON.stringify(cw1.judgment)}\nEND\n`,
};

export const cw2 = {
  ...builtin,
  name: "cw 2.x",
  program: process.env.COUNTERSIGN_TEST_CW2 ?? FAKE_CW2,
  id: (slug) => slug,
  childId: (_parent, slug) => slug,
  design: (command, title = "The plan") => ({
    acceptance: [{ id: "A1", core: false, title, type: "unit", runner: "e2e-sh", command }],
    contracts: [],
    split: [],
  }),
  replan: (command) => cw2.design(command),
  get split() {
    const split = SPLIT.map(({ slug, dependsOn }) => ({ unitId: slug, objective: `Do ${slug}`, dependsOn }));
    return { ...cw2.design(check("sub")), split };
  },
  selfApproval: () => "review submit --unit=add --verdict-kind=spec-review --verdict=pass --role=reviewer",
};

export const CW_ENGINES = [cw1, cw2];
export const ENGINES = [builtin, ...CW_ENGINES];
