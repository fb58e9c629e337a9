// Turns the findings on standard input into GitHub's annotations. They are escaped, so that no text can be a command.

import { json } from "node:stream/consumers";

const escaped = (text) => text.replace(/[%\r\n]/g, encodeURIComponent);
const property = (text) => escaped(text).replace(/[:,]/g, encodeURIComponent);

for (const { path, line, severity, comment } of await json(process.stdin))
  console.log(
    `::${severity === "fault" ? "warning" : "notice"} file=${property(path)},line=${line}::${escaped(comment)}`,
  );
