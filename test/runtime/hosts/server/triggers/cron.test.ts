import { expect, test } from "vitest";
import { nextTime } from "../../../../../runtime/hosts/server/triggers/cron.js";

function times(cron, timezone, from, count) {
  let time = Date.parse(from);
  return Array.from({ length: count }, () =>
    new Date((time = nextTime({ cron, timezone }, time))).toISOString().slice(5, 16),
  );
}

// Oslo skips 02:00 to 03:00 on 28 March 2027, and repeats that hour on 31 October. Both changes are at 01:00 UTC.
test.for([
  ["0 9 * * 1-5", "Europe/Oslo", "2027-03-26T00:00Z", ["03-26T08:00", "03-29T07:00"]],
  ["30 2 * * *", "Europe/Oslo", "2027-03-27T00:00Z", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]],
  ["30 2 * * *", "Europe/Oslo", "2027-10-30T12:00Z", ["10-31T00:30", "11-01T01:30"]],
  ["30 2 * * *", "Europe/Oslo", "2027-10-31T01:10Z", ["11-01T01:30"]],
  ["0 */2 * * *", "Europe/Oslo", "2027-03-27T22:00Z", ["03-27T23:00", "03-28T01:00", "03-28T02:00"]],
  ["0 */2 * * *", "Europe/Oslo", "2027-10-30T23:00Z", ["10-31T00:00", "10-31T03:00"]],
  ["*/30 2,3 * * *", "Europe/Oslo", "2027-03-28T00:00Z", ["03-28T01:00", "03-28T01:30", "03-29T00:00"]],
  ["30 * * * *", "Europe/Oslo", "2027-10-31T00:00Z", ["10-31T00:30", "10-31T01:30", "10-31T02:30"]],
  ["30 * * * *", "Europe/Oslo", "2027-03-28T00:00Z", ["03-28T00:30", "03-28T01:30", "03-28T02:30"]],
  ["30 23 * * *", "America/Nuuk", "2024-03-30T12:00Z", ["03-31T01:00", "04-01T00:30"]],
  ["15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00Z", ["10-02T15:30", "10-03T15:15"]],
  // Lord Howe skips 02:00 to 02:30 on 3 October at 15:30 UTC, and repeats 01:30 to 02:00 on 4 April at 15:00 UTC.
  ["0 * * * *", "Australia/Lord_Howe", "2027-10-02T14:00Z", ["10-02T14:30", "10-02T15:30", "10-02T16:00"]],
  ["45 * * * *", "Australia/Lord_Howe", "2027-10-02T15:00Z", ["10-02T15:15", "10-02T15:45", "10-02T16:45"]],
  ["*/15 * * * *", "Australia/Lord_Howe", "2027-10-02T15:00Z", ["10-02T15:15", "10-02T15:30", "10-02T15:45"]],
  ["45 * * * *", "Australia/Lord_Howe", "2027-04-03T14:00Z", ["04-03T14:45", "04-03T15:15", "04-03T16:15"]],
  ["*/20 * * * *", "Australia/Lord_Howe", "2027-04-03T15:05Z", ["04-03T15:10", "04-03T15:30"]],
  ["0 * * 11 *", "Australia/Lord_Howe", "2027-01-01T00:00Z", ["10-31T13:00"]],
  ["@daily", "Asia/Kathmandu", "2027-01-01T00:00Z", ["01-01T18:15", "01-02T18:15"]],
  ["0 0 29 2 *", "UTC", "2027-01-01T00:00Z", ["02-29T00:00", "02-29T00:00"]],
] as const)("%s in %s after %s", ([cron, zone, from, expected]) => {
  expect(times(cron, zone, from, expected.length)).toEqual(expected);
});
