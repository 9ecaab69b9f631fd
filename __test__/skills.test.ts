import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadSkillsFromDir } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { PACKAGE_DIR } from "../scripts/support/project.mts";

const read = (file) => readFileSync(join(PACKAGE_DIR, file), "utf8");
const find = (...patterns) => globSync(patterns, { cwd: PACKAGE_DIR });
const words = (file) => read(file).split(/\s+/).length;
const { skills, diagnostics } = loadSkillsFromDir({ dir: join(PACKAGE_DIR, "skills"), source: "test" });
const names = skills.map(({ name }) => name).toSorted();
const textOfSkill = (name) => read(`skills/${name}/SKILL.md`);
const namedIn = (name) => [...textOfSkill(name).matchAll(/`([a-z-]+)` skill/g)].map((match) => match[1]);

test("Pi loads all fifteen with no diagnostic", () => {
  expect(diagnostics).toEqual([]);
  expect(names.join(" ")).toBe(
    "brainstorming countersign dispatching-parallel-agents executing-plans finishing-a-development-branch " +
      "receiving-code-review requesting-code-review subagent-driven-development systematic-debugging " +
      "test-driven-development using-git-worktrees using-superpowers verification-before-completion writing-plans " +
      "writing-skills",
  );
  expect(skills.filter(({ description }) => !description.startsWith("Use "))).toEqual([]);
});

test("the bootstrap names only listed skills, and a hidden one is reached from a skill that gives its path", () => {
  const hidden = skills.filter((skill) => skill.disableModelInvocation).map(({ name }) => name);
  const isHidden = (name) => hidden.includes(name);
  expect(namedIn("using-superpowers").filter(isHidden)).toEqual([]);

  const reached = new Set(["using-superpowers", ...names.filter((name) => !isHidden(name))]);
  for (const name of reached) {
    if (namedIn(name).some(isHidden)) expect(textOfSkill(name), name).toContain("`../<name>/SKILL.md`");
    for (const next of namedIn(name)) reached.add(next);
  }
  expect([...reached].toSorted()).toEqual(names);
  expect(names.filter((name) => !existsSync(join(PACKAGE_DIR, "skills", name, "SKILL.md")))).toEqual([]);
});

test.each([
  ["test-driven-development", ["requesting-code-review", "verification-before-completion"]],
  ["systematic-debugging", ["requesting-code-review"]],
])("%s ends in a submit, and names other skills only as fallbacks", (name, fallbacks) => {
  expect(textOfSkill(name)).toMatch(/^Submit .*\n\nWith no tool for submitting/m);
  expect(namedIn(name)).toEqual(fallbacks);
});

test("npx is always told our package, since the command's own name could be a stranger's", () => {
  const commands = find("skills/**/*.md", "agents/*.md").flatMap((file) => read(file).match(/`npx [^`]*`/g) ?? []);
  expect(commands).toEqual(["`npx -p pi-countersign countersign summary`"]);
});

test("they stay short", () => {
  expect(find("skills/*/SKILL.md").filter((file) => words(file) > 700)).toEqual([]);
  // An agent reads the page of one host only.
  const hostPages = find("skills/**/*-tools.md");
  const shared = find("skills/**/*.md").filter((file) => !hostPages.includes(file));
  expect(shared.reduce((sum, file) => sum + words(file), Math.max(...hostPages.map(words)))).toBeLessThan(8000);
});

test.each(find("skills/**/*.md", "agents/*.md", "docs/*.md", "README.md"))(
  "every link and skill name in %s resolves",
  (file) => {
    const all = (pattern) => [...read(file).matchAll(pattern)].map((match) => match[1]);
    expect(
      all(/\]\((?!https?:|#)([^)#]+)/g).filter((link) => !existsSync(join(PACKAGE_DIR, dirname(file), link))),
    ).toEqual([]);
    expect(all(/`([a-z-]+)` skill/g).filter((name) => !names.includes(name))).toEqual([]);
  },
);

test.each(find("docs/*.md", "README.md", "CHANGELOG.md"))("every link to a heading in %s finds it", (file) => {
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replaceAll(/^#+ |[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = [...read(file).matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)].filter(([, page, wanted]) => {
    const headings = read(page ? join(dirname(file), page) : file).match(/^#+ .*/gm);
    return !headings.map(anchor).includes(wanted);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("only the countersign skill and the per-host pages name a host's tool", () => {
  const tool = /`(read|write|edit|bash|grep|find|ls|subagent|todo|Task|Skill)`|TodoWrite|cw_\w+|\w+_(sub)?agent\b/;
  const generic = find("skills/**/*.md").filter((file) => !/countersign\/|-tools\.md$/.test(file));
  expect(generic.filter((file) => tool.test(read(file)))).toEqual([]);
});

test.each([
  ["pi", "subagent"],
  ["claude", "Agent"],
  ["codex", "spawn_agent"],
  ["antigravity", "invoke_subagent"],
])("the page for %s has rows for delegating, tracking tasks and submitting", (host, delegate) => {
  const page = read(`skills/using-superpowers/references/${host}-tools.md`);
  expect(page).toMatch(new RegExp(`^\\| Delegat.*\`${delegate}\``, "m"));
  expect(page).toMatch(/^\| Track/m);
  expect(page).toMatch(/^\| Submit/m);
  expect(read("skills/using-superpowers/SKILL.md").split("## Platform Adaptation")[1]).toContain(`${host}-tools.md`);
});

test.each([
  ["requesting-code-review", "code-reviewer.md"],
  ["subagent-driven-development", "implementer-prompt.md"],
  ["brainstorming", "spec-document-reviewer-prompt.md"],
])("%s ships its brief and says what to do without subagents", (skill, brief) => {
  expect(read(`skills/${skill}/${brief}`)).toMatch(/^Subagent \(general-purpose\):/m);
  expect(read(`skills/${skill}/SKILL.md`)).toContain("no subagent tool");
});

test("owners and the reviewer have no shell and no write tool, and each agent has one role", () => {
  const tools = (agent) => /^tools: read, grep, find, ls, (.*)/m.exec(read(`agents/cw-${agent}.md`))[1];
  expect(["planning", "wave", "review", "dev", "merge"].map(tools)).toEqual([
    "cw_planning, cw_request_review",
    "cw_wave, cw_request_review",
    "cw_review",
    "bash, edit, write, cw_dev, cw_submit, cw_request_review",
    "bash, cw_lead",
  ]);
  expect(JSON.parse(read("package.json")).pi).toMatchObject({
    agents: ["./agents"],
    subagents: { agents: ["./agents"] },
  });
});
