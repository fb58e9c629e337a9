import { MOST_SECONDS } from "../../../1-parse/durations.js";
import type { LocatedText } from "../../../1-parse/scalar-text.js";
import type { Exit } from "../../../3-ir/chatbot/index.js";
import type { Scope } from "../scope.js";
import { directivesIn, reportUnclear, type Directive } from "./directives.js";
import { replyTo } from "./replies.js";
import { ORDER } from "./wording.js";

type Policy = Omit<Exit, "span" | "onlyWhenIdle">;

const MOST_REMINDERS = 20;
const GOODBYE = /\b(?:(?:good-?)?bye|farewell|see you|have an? \w+ (?:day|evening))\b/i;
const CONDITION = /\b(?:if|when|once|unless|until|after|as soon as)\b/i;
const SILENCE =
  /\b(?:silen(?:t|ce)|inactiv\w+|idle|unresponsive|no (?:response|reply|answer)|(?:not|n't|n’t) (?:respond|reply|answer))\b/i;
const FROM_THE_LAST =
  /\b(?:another|further|more|additional|later|after (?:that|the (?:last )?(?:reminder|warning))|thereafter|wait|within)\b(?! than)/i;

/** "When the user is done", or "The user has no more questions". */
const ONLY_A_CONDITION = /^(?:(?:if|when|once|after|as soon as) [^,]*|the (?:user|customer) [^,]*)$/i;
const OTHER_CONDITION =
  /\bor (?:if|when|once|as soon as)\b|\b(?:if|when|once)\b[^.]* or (?:after|is|has|stays)\b/i;
const FROM_THE_START = /\b(?:in total|overall|(?:it|conversation|chat|session) (?:start|beg[aiu]n)\w*)\b/i;

export function exitFromProse(scope: Scope, source: LocatedText): Policy {
  const unclear = (where: LocatedText, problem: string): Policy => {
    reportUnclear(scope, where, problem, "`reminders`, `close_after`, `farewell`, `when` and `when_done`");
    return { reminders: [] };
  };
  const directives = directivesIn(scope, source);
  if (!directives) return unclear(source, "it is too long");
  const plan = new Plan();
  for (const directive of directives) {
    const problem = plan.add(directive);
    if (problem !== undefined) return unclear(directive.source, problem);
  }
  const problem = plan.finish();
  if (problem !== undefined) return unclear(source, problem);
  const replies = new Map(plan.reminders.map(({ directive }) => [directive, replyTo(scope, [directive])]));
  return {
    when: plan.endings.map((each) => each.source.text).join(" ") || undefined,
    whenDone: replyTo(scope, plan.whenDone),
    reminders: plan.reminders.flatMap(({ after, directive }) => {
      const response = replies.get(directive);
      return response ? [{ after, response }] : [];
    }),
    closeAfter: plan.closeAfter,
    farewell: replyTo(scope, plan.farewell),
  };
}

function isOnlyACondition(words: string): boolean {
  return ONLY_A_CONDITION.test(words) && !ORDER.test(words) && !words.includes('"');
}

/** Its methods give the end of a sentence about what cannot be understood, if anything. */
class Plan {
  readonly reminders: { after: number; directive: Directive }[] = [];
  readonly whenDone: Directive[] = [];
  readonly farewell: Directive[] = [];
  readonly endings: Directive[] = [];
  closeAfter: number | undefined;
  /** The silence so far, and the last step in it. */
  private clock = { now: 0, step: 0 };
  private isEndless = false;

  add(directive: Directive): string | undefined {
    const { words, unread, delay, count, ends, speaks, text } = directive;
    if (unread !== undefined) return `it is not clear how much \`${unread}\` stands for`;
    if (delay !== undefined) return this.addTimed(directive, delay);
    if (directive.stays && !speaks && !CONDITION.test(words))
      return this.reminders.length > 0 ? undefined : "a conversation that never ends needs no `exit`";
    if (!text && !ends && !SILENCE.test(words) && (directive.stays || isOnlyACondition(words)))
      return void this.endings.push(directive);
    if (count !== undefined) {
      if (this.reminders.length === 0) return "it has a count, and no reminder with a delay to count";
      const problem = this.repeatUntil(
        /\bmore\b(?! than)/i.test(words) ? this.reminders.length + count : count,
      );
      return problem ?? (ends ? this.close(this.clock.now + this.clock.step, directive) : undefined);
    }
    if (SILENCE.test(words)) return "it does not say how long the silence is";
    const isFarewell = ends || GOODBYE.test(text?.text ?? words);
    if (isFarewell && CONDITION.test(words)) this.endings.push(directive);
    else if (ends && this.reminders.length > 0 && this.closeAfter === undefined)
      return "it does not say how long after the reminder the conversation ends";
    if (speaks || !ends) (isFarewell ? this.farewell : this.whenDone).push(directive);
    return undefined;
  }

  finish(): string | undefined {
    const { closeAfter = Infinity } = this;
    if (this.isEndless) {
      if (closeAfter === Infinity) return "it does not say when the reminders stop";
      const problem = this.repeatUntil(
        this.reminders.length + Math.ceil((closeAfter - this.clock.now) / this.clock.step) - 1,
      );
      if (problem !== undefined) return problem;
    }
    this.reminders.sort((a, b) => a.after - b.after);
    return this.reminders.some(({ after }) => after >= closeAfter)
      ? "a reminder is due after the conversation has ended"
      : undefined;
  }

  private addTimed(directive: Directive, delay: number): string | undefined {
    const { words, count, speaks } = directive;
    const ends = directive.ends || /\b(?:say|bid \w+) (?:good-?bye|farewell)\b/i.test(words);
    if (!ends && !speaks) return "it does not say what to do after this delay";
    if (FROM_THE_START.test(words)) return "only silence is timed, and not the whole conversation";
    if (ends && OTHER_CONDITION.test(words)) this.endings.push(directive);
    if (!(delay > 0 && delay <= MOST_SECONDS)) return "a delay must be above zero, and at most a week";
    const after = FROM_THE_LAST.test(words) ? this.clock.now + delay : delay;
    const isRepeated = /\b(?:every|each)\b/i.test(words);
    if (ends && count === undefined && !isRepeated) return this.close(after, directive);
    this.reminders.push({ after, directive });
    this.clock = { now: after, step: delay };
    this.isEndless = isRepeated;
    const problem = count === undefined ? undefined : this.repeatUntil(this.reminders.length + count - 1);
    if (problem !== undefined || !ends) return problem;
    return count === undefined
      ? "it does not say when the reminders stop"
      : this.close(this.clock.now + delay);
  }

  private repeatUntil(total: number): string | undefined {
    if (!Number.isInteger(total) || total < this.reminders.length)
      return "the count does not fit the reminders";
    if (total > MOST_REMINDERS) return `it asks for more than ${MOST_REMINDERS} reminders`;
    const last = this.reminders.at(-1);
    if (!last) return undefined;
    while (this.reminders.length < total)
      this.reminders.push({ ...last, after: (this.clock.now += this.clock.step) });
    this.isEndless = false;
    return undefined;
  }

  private close(after: number, directive?: Directive): string | undefined {
    if (this.closeAfter !== undefined && this.closeAfter !== after) return "it has two delays for the end";
    this.closeAfter = after;
    if (directive?.speaks) this.farewell.push(directive);
    return undefined;
  }
}
