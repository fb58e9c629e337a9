/** `spexc/runtime/chat`: the host that a chatbot's bundle starts. */

import { basename, dirname, resolve } from "node:path";
import { METHODS, type Chatbot } from "../../core/index.js";
import { SANDBOX_KINDS } from "../../sandbox/sandbox.js";
import { choiceFlag, FLAGS, overridesIn, parseWith } from "../cli/flags.js";
import { helpText } from "../cli/help.js";
import { invokedAs, programHash, runMain } from "../cli/process.js";
import { stopOnSignals, type Stop } from "../cli/signals.js";
import { mountsIn } from "../cli/tool-setup.js";
import { commandLine, printable } from "../display.js";
import { EXIT, UsageError } from "../exit.js";
import { chatFolder, newRunId } from "../run-folders.js";
import { loadEnv } from "../setup/environment.js";
import { scriptNotice } from "../setup/model.js";
import { privatePathsOf } from "../setup/private-paths.js";
import { storeAt, storeFlag } from "../setup/store.js";
import { shownFor } from "./drafts.js";
import { Chat, type ChatBundle, type ChatOptions } from "./index.js";
import { ConversationStore } from "./store.js";
import { Terminal, type Shown } from "./terminal.js";

const CHAT_FLAGS = {
  json: { type: "boolean", help: 'read one message a line, and print {"bot": [...]} for each' },
  conversation: { type: "string", value: "NAME", help: "start or continue the conversation of this name" },
  resume: { type: "boolean", help: "continue the latest conversation" },
  answer: {
    ...FLAGS.answer,
    value: "ID=yes|no",
    help: "as the operator, answer a call that waits for approval",
  },
  "run-dir": { type: "string", value: "DIR", help: "keep the conversations here" },
  store: { ...FLAGS.store, help: "keep them in a folder, postgres://… or s3://…" },
  method: { type: "string", value: "METHOD", help: `how ensembles choose: ${METHODS.join(", ")}` },
  model: { ...FLAGS.model, help: "use this model for every agent" },
  temperature: { ...FLAGS.temperature, help: "use this temperature for every agent" },
  replies: FLAGS.replies,
  sandbox: FLAGS.sandbox,
  mount: { ...FLAGS.mount, value: "PATH[:NAME]", help: "let search_documents read a folder as NAME" },
  "allow-host": FLAGS["allow-host"],
  "allow-network": FLAGS["allow-network"],
  help: FLAGS.help,
  source: FLAGS.source,
} as const;

export function main(chatbot: Chatbot, bundle: ChatBundle & { bundleUrl: string }): Promise<void> {
  return runMain(() => start(chatbot, bundle));
}

async function start(chatbot: Chatbot, bundle: ChatBundle & { bundleUrl: string }): Promise<number> {
  const flags = parseWith(CHAT_FLAGS, process.argv.slice(2));
  const { program, command } = invokedAs(flags.source);
  // A program called `agents` is named after its folder, so that two of them keep their conversations apart.
  const name =
    chatbot.definition.name === "agents" ? basename(dirname(resolve(program))) : chatbot.definition.name;
  if (flags.help) {
    console.log(helpText(`${name}: a chatbot`, command, CHAT_FLAGS));
    return EXIT.done;
  }
  const folder = flags["run-dir"] ?? chatFolder(name);
  const given = (flags.answer ?? []).map(readAnswerFlag);
  if (given.length > 0 && flags.conversation === undefined && !flags.resume)
    throw new UsageError("--answer needs --conversation or --resume");
  const store = await storeAt(flags.store, () => loadEnv(program, ""));
  const sender =
    flags.conversation ??
    (flags.resume ? await ConversationStore.latestSender(store, folder) : newRunId("chat"));
  if (sender === undefined) throw new UsageError(`there is no conversation in ${folder} to resume`);

  const again = [
    ...command,
    ...storeFlag(store.location),
    ...(flags["run-dir"] ? ["--run-dir", folder] : []),
    ...(flags.mount ?? []).flatMap((mount) => ["--mount", mount]),
    "--conversation",
    sender,
  ];

  if (flags.replies !== undefined) notify(scriptNotice(flags.replies));
  const terminal = new Terminal(flags.json === true);
  try {
    const chat = await Chat.open(chatbot, bundle, {
      store,
      folder,
      program: programHash(bundle.bundleUrl),
      env: loadEnv(program, sender),
      replies: flags.replies,
      method: choiceFlag(flags, "method", METHODS),
      overrides: overridesIn(flags),
      mounts: mountsIn(flags),
      tools: {
        sandbox: choiceFlag(flags, "sandbox", SANDBOX_KINDS),
        allowNetwork: flags["allow-network"] === true,
        allowedHosts: flags["allow-host"],
        sourceFolder: dirname(flags.source ?? ""),
        secrets: privatePathsOf(program, flags["run-dir"]),
      },
      // A program expects one answer for each line, so there a timer's replies wait for the next message.
      push: terminal.isInteractive
        ? (_, replies, isClosed) => (terminal.interject({ replies, isClosed }), true)
        : undefined,
      notify: (message) => (terminal.eraseDraft(), notify(message)),
      onApproval: ({ id, prompt }) =>
        notify(
          `${prompt}\nThe operator answers with: ${commandLine([...again, "--answer", `${id}=yes`])} (or =no)`,
        ),
    });
    const code = await talk(chat, sender, terminal, !flags.json, given).finally(() => chat.close());
    if (terminal.isInteractive) notify(`\nTo continue: ${commandLine(again)}`);
    return code;
  } finally {
    terminal.close();
  }
}

/** A turn that fails does not end the conversation, but it does make the exit code 1. */
async function talk(
  chat: Chat,
  sender: string,
  terminal: Terminal,
  greets: boolean,
  given: readonly OperatorAnswer[],
): Promise<number> {
  const { signal, deadline, exitCode }: Stop = stopOnSignals(
    () => void (terminal.close(), chat.close(deadline)),
  );
  let code: number = EXIT.done;
  const answer = async (message: string): Promise<void> => {
    const reply = await chat
      .send(sender, message, { onDraft: (draft) => terminal.showDraft(shownFor(draft)) })
      .catch(refusal);
    if (reply.error !== undefined) code = EXIT.failed;
    if (!signal.aborted) terminal.show(reply);
  };
  const push: ChatOptions["push"] = (_, replies, isClosed) => (terminal.show({ replies, isClosed }), true);
  for (const { id, text } of given)
    if ((await chat.operator.answer({ sender, id }, text, { push })) !== undefined) code = EXIT.failed;
  if (given.length === 0 && greets && !(await chat.stateOf(sender))) await answer("/init");
  await chat.watchTimers(sender);
  for await (const message of terminal.messages()) await answer(message);
  return signal.aborted ? exitCode() : code;
}

interface OperatorAnswer {
  readonly id: string;
  readonly text: "yes" | "no";
}

function readAnswerFlag(written: string): OperatorAnswer {
  const [id = "", text] = written.split("=");
  if (text !== "yes" && text !== "no")
    throw new UsageError(`--answer takes ID=yes or ID=no, but it is "${written}"`);
  return { id, text };
}

function refusal(error: unknown): Shown {
  if (!(error instanceof UsageError)) throw error;
  notify(`error: ${error.message}`);
  return { replies: [], error: error.message, isClosed: false };
}

function notify(message: string): void {
  console.error(printable(message));
}
