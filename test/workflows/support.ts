import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { extractText } from "unpdf";
import { expect } from "vitest";
import { needsLean } from "../support/lean.js";
import { ROOT, SPEXC } from "../support/processes.js";
import { project } from "../support/project.js";
import { NO_SERVICES } from "../support/services.js";

export const entryOf = (name) => join(ROOT, "workflows", name, `${name}.yaml`);

/** An agent's bundle, alone in a new folder with these files. */
export async function agent(context, name, files = {}) {
  const [built, folder] = [project(context), project(context, files)];
  const { code, stderr } = await built.spexc(["build", entryOf(name), "--out-dir", "."]);
  expect(code, stderr).toBe(0);
  copyFileSync(built.path(`${name}.mjs`), folder.path("agent.mjs"));
  return {
    ...folder,
    /** `rules` maps a part of a prompt to the reply, or to a function of the prompt and the turn that gives it. */
    async run(rules, { params, flags = [], env = {}, stdin = "" }) {
      const model = await folder.serve(async ({ messages }) => {
        const [prompt, ...later] = messages
          .filter(({ role }) => role === "user")
          .map(({ content }) => content);
        const [, rule] = Object.entries(rules).find(([part]) => prompt.includes(part)) ?? [];
        if (rule === undefined) return { status: 400, say: `no rule fits ${prompt.slice(-300)}` };
        const reply = typeof rule === "function" ? await rule(prompt, later.length) : rule;
        return JSON.stringify(typeof reply === "string" || Array.isArray(reply) ? { value: reply } : reply);
      });
      folder.write("params.json", JSON.stringify(params));
      const args = ["agent.mjs", "--json", "--run-dir", "run", "--params", "params.json", ...flags];
      const ended = await folder.node(args, { env: { ...NO_SERVICES, ...model.env, ...env }, stdin });
      return { ...ended, ...JSON.parse(ended.stdout || "{}"), requests: model.requests };
    },
    output: (path) => readFileSync(folder.path(`run/workspace/outputs/${path}`)),
    hasOutput: (path) => existsSync(folder.path(`run/workspace/outputs/${path}`)),
    /** The PATH of a machine on which spexc is installed. */
    pathWithSpexc() {
      mkdirSync(built.path("bin"));
      symlinkSync(SPEXC, built.path("bin/spexc"));
      return `${built.path("bin")}:${process.env.PATH}`;
    },
    /** Has Lean find the recorded run among those of the program. */
    async expectVerifiedRun() {
      needsLean(context);
      const verified = await folder.spexc(["verify", entryOf(name), "--run", "run"]);
      expect(verified.code, verified.stdout + verified.stderr).toBe(0);
    },
  };
}

/** A call of the function waits until `count` calls have been made, so work that is not concurrent never ends. */
export function meeting(count) {
  let open;
  const isOpen = new Promise((resolve) => (open = resolve));
  return () => {
    if ((count -= 1) === 0) open();
    return isOpen;
  };
}

/** OpenAlex's `GET /works`. A work is found if its title has a word of the query. */
export function openAlex(works) {
  return ({ path, query }) => {
    if (path !== "/works") return undefined;
    const words = query.search
      .toLowerCase()
      .split(" ")
      .filter((word) => word.length > 3);
    const results = works
      .filter(({ title }) => words.some((word) => title.toLowerCase().includes(word)))
      .map(({ title, doi }, index) => ({
        id: `https://openalex.org/W${index}`,
        doi: `https://doi.org/${doi}`,
        title,
        publication_year: 2020,
        authorships: [{ author: { display_name: "Tide Group" } }],
        primary_location: { source: { display_name: "Ocean Notes" } },
        abstract_inverted_index: { Gauges: [0], "drift.": [1] },
      }));
    return { json: { meta: { count: results.length }, results } };
  };
}

export async function textOfPdf(bytes) {
  const { text } = await extractText(new Uint8Array(bytes), { mergePages: true });
  return text.replace(/\s+/g, " ");
}
