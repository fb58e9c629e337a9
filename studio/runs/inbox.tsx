import { CircleAlert, Inbox as InboxIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Inbox, InboxItem } from "../../toolchain/studio/runs/protocol.js";
import { get } from "../api.js";
import { Empty } from "../shell/controls.js";
import { Note } from "../shell/messages.js";
import { countOf, startOf } from "./parts.js";
import { usePolled } from "./polling.js";
import { QuestionForm, UnusedAnswers } from "./question.js";
import { openRun } from "./state.js";

/** All that waits for a person, in every run. The oldest comes first, so that a new one moves no other. */
export function InboxView(): ReactNode {
  const { value: inbox, error } = usePolled<Inbox>("", 1000, () => get("runs/inbox"));
  if (error !== undefined)
    return (
      <Empty icon={CircleAlert} title="The inbox cannot be shown">
        {error}
      </Empty>
    );
  if (!inbox) return <div />;
  const { items, total, unread } = inbox;
  const open = items.flatMap(({ run, question }) => (question ? [{ run, question }] : []));
  return (
    <main className="run">
      <header className="run-header">
        <div className="run-title">
          <h2>
            <span>Inbox</span>
          </h2>
          <small>
            {countOf(total)} waiting
            {total > items.length && `, of which these are the oldest ${items.length}`}
            {unread > 0 && `. ${countOf(unread)} runs are still to be read`}
          </small>
        </div>
      </header>
      <div className="inbox">
        <UnusedAnswers open={open} isComplete={total === items.length && unread === 0} />
        {items.map((item, index) => (
          <article
            key={`${item.run} ${item.question?.version}`}
            className="questions"
            aria-label={item.workflow}
          >
            <Origin item={item} />
            {item.question ? (
              <QuestionForm run={item.run} question={item.question} place={index} />
            ) : (
              <Note
                tone="warning"
                text={`It is paused, since ${item.message}. Open it to raise the limit.`}
              />
            )}
          </article>
        ))}
        {total + unread === 0 && (
          <Empty icon={InboxIcon} title="Nothing waits for you">
            The questions, approvals and spent budgets of every run come here.
          </Empty>
        )}
      </div>
    </main>
  );
}

function Origin({ item }: { item: InboxItem }): ReactNode {
  return (
    <header>
      <strong>{item.workflow}</strong>
      <span className="file-name soft" title={item.label}>
        {item.label}
      </span>
      <small>{startOf(item)}</small>
      <button className="button" onClick={() => openRun(item.run)}>
        Open the run
      </button>
    </header>
  );
}
