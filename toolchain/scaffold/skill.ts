/** A skill for coding agents, in the format of agentskills.io. */

import { languageGuide } from "./guide.js";
import { excerpt, pageIndex } from "../system/manual.js";

const OPENING = `---
name: spexc
description: Write, check, test and fix spexc programs, which are YAML workflows (AgentSPEX) and chatbots (ADL). Use it for any YAML file with \`workflow\` steps or \`main\` agents, and for errors from the spexc command.
---

# spexc

\`spexc new --skill\` wrote this folder. Run that again after upgrading spexc.

1. Write \`NAME.yaml\` from the guide below. The pages in \`docs/\` have the rest, and are listed at the end. For a chatbot, start from \`docs/adl.md\`.
2. Run \`spexc check NAME.yaml --strict\`, and fix what it reports. \`docs/checks.md\` explains each code.
3. Write \`NAME.test.yaml\`, and run \`spexc test NAME.yaml\`. It needs no key.
4. \`spexc run\` pays for model calls and runs real tools, so leave that to the user, and give them the command with its \`--param\` and \`--mount\` flags.`;

export function skillText(): string {
  const parts = [
    OPENING,
    languageGuide(),
    excerpt("testing", "Testing programs"),
    "# The manual",
    pageIndex(),
  ];
  return `${parts.join("\n\n")}\n`;
}
