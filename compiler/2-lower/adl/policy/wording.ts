/** What the words of a policy show: whom they are for, and whether they end the conversation. Quoted text is masked already. */

import { hasQuantity } from "./quantities.js";

/** Nobody asks these of a customer, however politely. */
const BOTS_OWN = "apologi[sz]e|admit|decline|escalate|acknowledge|reassure|empathi[sz]e";
const SPEAK = `${BOTS_OWN}|say|send|give(?! up)|reply|respond|answer|output|show|display|tell|ask|inform|prompt|remind|warn|nudge|notify|offer|suggest|recommend|explain|clarify|thank|wish|request|check|let(?!['’]s)|use(?! .*\\b(?:below|above)\\b)|repeat|greet|redirect|encourage|invite|guide|steer|express|state(?= that| what)|mention|list|provide|transfer|route|hand (?:over|off|them)`;
const END_VERB =
  "end|terminate|clos(?:e|(?=ing))|exit|quit|leave|stop|finish|give up|hang up|disconnect|times? ?out|expire|wrap up|(?:is|be) over";
const END = new RegExp(
  `\\b(?:${END_VERB})(?:s|d|ed|ing(?= th))?\\b(?=\\s*(?:$|[.,;:!\\d]|(?:the|this) (?:conversation|chat|session|dialog(?:ue)?|call)|conversation|chat|session|after|if|when|once|until|unless|with|and|it\\b|by|at|on))`,
  "i",
);
const FORBIDDEN_END = new RegExp(`(?:\\bnot|\\bnever|\\bwithout|n['’]t) (?:ever )?(?:${END_VERB})\\w*`, "gi");
/** An end that somebody only wants, or that the user is told of. */
const MENTIONED_END = new RegExp(
  `\\b(?:wants?|asks?|wishes|decides?) to \\w+|(?<=\\b(?:tell|ask|warn|inform|remind)\\b[^,;.]*)\\b(?:will|would|can|could|may|should|about to|going to) (?:\\S+ ){0,3}?(?:${END_VERB})\\w*(?: to \\w+)?`,
  "gi",
);
/** A verb that gives an order: at the start of a clause, and not about the speaker, as in "Ask me". */
export const ORDER = new RegExp(
  `(?:^|[,;] ?|\\b(?:then|and|otherwise|should|must|to just|politely|kindly|briefly|first|just|always) |(?<=(?:seconds|minutes?|hours?|\\d ?[smh]) ))(?:${SPEAK})\\b(?! (?:me|us|you|your|again|that again)\\b)`,
  "i",
);
const ABOUT_THE_CHAT = new RegExp(
  `\\b(?:the (?:user|customer|client|caller)s?|fall-?backs?)\\b(?! (?:service|support|care|guide|manual|portal|name))|^(?:the|this) (?:bot|chatbot|assistant|agent) (?:should|must|(?:${SPEAK})s)\\b`,
  "i",
);
const FROM_THE_BOT = /\b(?:I|me|my|we|us|our|sorry|please|thanks)\b|[?？]/i;
/** The author may call the bot "you" too. */
export const TO_THE_USER = new RegExp(`${FROM_THE_BOT.source}|\\byour?\\b`, "i");
const TO_THE_BOT =
  /\b(?:(?:say|explain|admit|state|list) (?:that|what) you|(?:tell|ask|remind|inform) them)\b/i;
const PLAINLY_TO_THE_BOT = new RegExp(
  `^(?:please |you (?:should|must) )?(?:\\w+ly )?(?:${BOTS_OWN}|ask for clarification)\\b|^(?:do not|don['’]t|never) (?:say|mention|apologi[sz]e|guess|make up)\\b`,
  "i",
);
export const QUOTED = /"[^"]*"|“[^“”]*[”"]|(?<![\p{L}\p{N}])['‘](?:[^'’]|['’](?=\p{L}))*['’]/gu;
/** "Tell the user to wait for 5 minutes": what follows the verb is for the model to put into words. */
const CONTENT =
  /\b(?:(?:tell|ask|inform|remind|warn) (?:the \w+|them)|explain|suggest|say|offer|warn) (?:to|that|about) .*?(?=$|,| \(| (?:after|every|if|when|up to|at most|twice|and|then)\b| \w+ times\b)/gi;
const WHEN_OR_END =
  /^(?:[\s.,;:!]|to (?:the \w+|them)\b)*(?:$|\(|(?:after|before|every|each|if|when|once|on|at|up to|twice|again|\w+ times)\b)/i;

export function withoutContent(words: string): string {
  return words.replace(CONTENT, "tell");
}

export function endsChat(words: string): boolean {
  return END.test(words.replace(FORBIDDEN_END, "").replace(MENTIONED_END, ""));
}

export function forbidsEnd(words: string): boolean {
  return END.test(words) && words.search(FORBIDDEN_END) >= 0;
}

/** Whether the words after a quoted reply say nothing more of the reply. */
export function isWhenOrEnd(words: string): boolean {
  const next = words.replace(/^[\s,]*(?:and )?(?:then )?/i, "");
  return WHEN_OR_END.test(next) || next.search(END) === 0;
}

/** Of a directive that names an agent: whether it has the bot say nothing besides. */
export function isOnlyAHandOver(words: string): boolean {
  return !/\b(?:apologi[sz]e|say|tell|explain|inform|thank)\b[^]*\b(?:and|then)\b|\band (?:then )?(?:say|tell|explain|apologi[sz]e)\b/i.test(
    words,
  );
}

export function isOrder(words: string): boolean {
  return (ORDER.test(words) || END.test(words)) && !TO_THE_USER.test(words);
}

/** `written` is the sentence with its quotes as they stand. */
export function isInstruction(words: string, written: string): boolean {
  if (ABOUT_THE_CHAT.test(words) || PLAINLY_TO_THE_BOT.test(words)) return true;
  // "Say 'menu' to start again" is for the user, who is never asked to say a whole sentence.
  if (/^(?:say|reply|send|answer|use)(?: with)? "_*" (?:to|for|or)\b/i.test(words))
    return /[.!?]["”'’] /.test(written);
  if (/^(?:otherwise,? )?(?:say|reply|respond|output)\b(?! (?:that again|again))/i.test(words)) return true;
  const isConditional = /^(?:if|when|after)\b/i.test(words) && hasQuantity(words);
  if (!FROM_THE_BOT.test(words) && (TO_THE_BOT.test(words) || isConditional)) return true;
  // A lone small number in another language may well be a count, which must not be read out.
  const isForeignCount = /^\D*\d\d?\D*$/.test(words) && !/\b(?:the|for|to|is|of|at|and|or)\b/i.test(words);
  return !TO_THE_USER.test(words) && (isOrder(words) || hasQuantity(words) || isForeignCount);
}
