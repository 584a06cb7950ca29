// The time axis. Long quiet stretches are squeezed, so that a birth year leaves room for last week.

const BEFORE = 0.03; // shares of the axis before the first change and after the last
const AFTER = 0.1;
const EVEN = 0.15; // the share that gaps get whatever their length
const LONGEST = 12; // no gap counts for more than so many usual ones
const DAY = 86_400_000;

/** Zooming magnifies the whole axis evenly, so that the part from `since` to `until` has positions 0 to 1. */
export function makeScale({ changes, recordings, now }, since, until) {
  const knots = [...new Set([...changes, ...recordings, now])].sort((a, b) => a - b);
  const gaps = knots.slice(1).map((knot, index) => knot - knots[index]);
  const long = gaps.filter((gap) => gap > DAY / 24).sort((a, b) => a - b);
  const longest = LONGEST * (long[long.length >> 1] ?? Infinity);
  const roots = gaps.map((gap) => Math.sqrt(Math.min(gap, longest)));
  const total = roots.reduce((sum, root) => sum + root, 0);
  const places = [roots.length ? BEFORE : 1 - AFTER];
  for (const root of roots) {
    places.push(places.at(-1) + (1 - BEFORE - AFTER) * (((1 - EVEN) * root) / total + EVEN / roots.length));
  }
  const moments = [knots[0] - DAY, ...knots, knots.at(-1) + DAY];
  const positions = [0, ...places, 1];
  const left = since === null ? 0 : between(moments, positions, since);
  const width = (until === null ? 1 : between(moments, positions, until)) - left;
  const [from, size] = width > 0 ? [left, width] : [0, 1];
  return {
    first: moments[0],
    last: moments.at(-1),
    isZoomed: size < 1,
    start: -from / size, // the positions of `first` and `last`
    end: (1 - from) / size,
    position: (moment) => (between(moments, positions, moment) - from) / size,
    moment: (position) => Math.round(between(positions, moments, from + position * size)),
  };
}

function between(from, to, value) {
  let [low, high] = [0, from.length - 1];
  if (value <= from[low]) return to[low];
  if (value >= from[high]) return to[high];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (from[middle] > value) high = middle;
    else low = middle;
  }
  return to[low] + ((value - from[low]) / (from[high] - from[low])) * (to[high] - to[low]);
}

export const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
