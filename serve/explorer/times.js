// Reading and writing times. A moment is a number of milliseconds, and is shown in UTC.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** Rounds the server's microseconds up, so that the moment of a change includes the change. */
export const toMoment = (text) => Date.parse(text) + (/\.\d{3}0*[1-9]/.test(text) ? 1 : 0);

export const toIso = (moment) => (moment === null ? null : new Date(moment).toISOString());

/** As the date fields show it. */
export const toTyped = (moment) => toIso(moment).slice(0, 16).replace("T", " ");

/** From "2025-05-01" or "2025-05-01 14:30"; NaN from anything else. */
export function fromTyped(text) {
  const [, date, clock = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d))?$/.exec(text.trim()) ?? [];
  const moment = Date.parse(`${date}T${clock}Z`);
  return !Number.isNaN(moment) && toTyped(moment).startsWith(date) ? moment : NaN; // there is no 31 April
}

export const TYPED_RULE = "Write a date as 2025-05-01 or 2025-05-01 14:30.";

/** A time from the server as a day, in the zone in which it was said and no more exactly than it was given. */
export function day(text, precision) {
  const [year, month, date] = text.slice(0, 10).split("-").map(Number);
  if (precision === "year") return `${year}`;
  if (precision === "month" || precision === "season") return `${MONTHS[month - 1]} ${year}`;
  return `${date} ${MONTHS[month - 1]} ${year}`;
}

export function dayAndTime(text) {
  return `${day(text)}, ${text.slice(11, 16)}${/[+-]\d\d:\d\d$/.exec(text)?.[0].replace(/^/, " ") ?? ""}`;
}

/** When a fact or a hit holds, in words. */
export function span(fact) {
  const from = day(fact.valid_from, fact.precision);
  if (fact.valid_to) return `${from} to ${day(fact.valid_to)}`;
  return fact.cardinality === "event" ? from : `since ${from}`;
}
