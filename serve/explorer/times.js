// Reading and writing times. A moment is a number of milliseconds, and is shown in UTC.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const ISO = /^(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{3})\d*)?)?)?)?)? ?(?:Z|UTC|([+-])(\d\d):(\d\d))?$/i;
const SHOWN = /^(?:(\d\d?) )?([a-z]{3})[a-z]* (\d{4}),?/i;

export const TYPED_RULE = "Write it as 2025-05-01, 1 May 2025 or 2025-05-01 14:30.";

/** Rounds the server's microseconds up, so that the moment of a change includes the change. */
export const toMoment = (text) => Date.parse(text) + (/\.\d{3}0*[1-9]/.test(text) ? 1 : 0);

export const toIso = (moment) => (moment === null ? null : new Date(moment).toISOString());

/**
 * From a year, a month, a day or a time, in ISO's order or as the page shows them; NaN from anything else.
 * It means the end of that period, so that whatever is shown with that date or minute is included.
 */
export function fromTyped(text, side = "end") {
  const two = (value) => String(value).padStart(2, "0");
  const month = (name) => two(MONTHS.findIndex((each) => each.toLowerCase() === name.toLowerCase()) + 1);
  const iso = text.trim().replace(SHOWN, (_, date, name, year) => `${year}-${month(name)}${date ? `-${two(date)}` : ""}`);
  const found = ISO.exec(iso);
  if (!found) return NaN;
  const parts = found.slice(1, 8).filter((part) => part !== undefined).map(Number);
  const start = fromParts(parts);
  if (!parts[0] || partsOf(start).some((part, index) => part !== (parts[index] ?? part))) return NaN; // there is no 31 April
  const zone = found[8] ? Number(`${found[8]}1`) * (found[9] * 60 + Number(found[10])) * 60_000 : 0;
  return (side === "start" ? start : fromParts(parts.with(-1, parts.at(-1) + 1)) - 1) - zone;
}

function fromParts([year, month = 1, date = 1, ...clock]) {
  const time = new Date(0);
  time.setUTCFullYear(year, month - 1, date);
  return time.setUTCHours(...[...clock, 0, 0, 0, 0].slice(0, 4));
}

const partsOf = (moment) => toIso(moment).match(/\d+/g).map(Number);

/** The shortest text that `fromTyped` reads as this very moment. */
export const toExact = (moment) => toIso(moment).replace(/(T23:59)?:59\.999Z$/, "");

/** As the date fields show it. */
export const toTyped = (moment) => toExact(moment).slice(0, 16).replace("T", " ");

/** A moment that the user chose, in words. */
export const chosen = (iso) => (iso.endsWith("T23:59:59.999Z") ? day(iso) : dayAndTime(iso));

/** A time from the server, no more exactly than it was given. A named day stays as it was said, in any zone. */
export function day(text, precision) {
  const isNamed = ["day", "week", "month", "season", "year"].includes(precision);
  const [year, month, date] = (isNamed ? text : toIso(toMoment(text))).slice(0, 10).split("-").map(Number);
  if (precision === "year") return `${year}`;
  if (precision === "month" || precision === "season") return `${MONTHS[month - 1]} ${year}`;
  return `${date} ${MONTHS[month - 1]} ${year}`;
}

export const dayAndTime = (text) => `${day(text)}, ${toIso(toMoment(text)).slice(11, 16)}`;

/** For when something was said, which the speaker's own clock may have shown otherwise. */
export const saidAt = (text) => dayAndTime(text) + (/[+-]\d\d:\d\d$/.test(text) ? ` UTC (${text.slice(11, 16)} local)` : "");

export const began = (fact) => day(fact.valid_from, fact.precision);

/** An inclusive end comes just after the period that was named: "until March" is 1 April. */
export function ended({ valid_to, end_precision, end_inclusive, retracted }) {
  if (!valid_to || retracted) return "";
  if (!end_inclusive || end_precision === "moment") return day(valid_to, end_precision);
  return `end of ${day(toIso(Date.parse(`${valid_to.slice(0, 19)}Z`) - 1), end_precision)}`;
}

/** When a fact holds, in words. */
export function span(fact) {
  if (ended(fact)) return `${began(fact)} to ${ended(fact)}`;
  return fact.cardinality === "event" || fact.retracted ? began(fact) : `since ${began(fact)}`;
}
