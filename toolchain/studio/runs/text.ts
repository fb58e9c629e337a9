import {
  contentIdOf,
  entriesOf,
  filesIn,
  type FileValue,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { readable } from "../../../runtime/hosts/display.js";
import type { Attachment, NamedValue } from "./protocol.js";

/** A browser slows down on much more. */
const MAX_LENGTH = 200_000;
const MAX_FILES = 24;

/** A value for the page. */
export function textOf(value: Value, max: number = MAX_LENGTH): string {
  const text = readable(value);
  if (text.length <= max) return text;
  return `${text.slice(0, max)}\n… and ${text.length - max} more characters, which are in the journal`;
}

export function namedValue(name: string, value: Value, max?: number): NamedValue {
  return { name, text: textOf(value, max), files: attachmentsIn(value) };
}

export function namedValues(values: ValueMap, max?: number): NamedValue[] {
  return entriesOf(values).map(([name, value]) => namedValue(String(name), value, max));
}

export function attachmentsIn(value: Value): Attachment[] | undefined {
  const files = filesIn(value).slice(0, MAX_FILES);
  return files.length > 0 ? files.map(attachmentOf) : undefined;
}

export function attachmentOf(file: FileValue): Attachment {
  return { name: file.name, type: file.media_type, id: file.problem ? undefined : contentIdOf(file) };
}
