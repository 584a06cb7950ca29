// The time axis. Long quiet stretches are squeezed, so that a birth year leaves room for last week.

const BEFORE = 0.03; // shares of the axis before the first change and after the last
const AFTER = 0.1;
const EVEN = 0.15; // the share that gaps get whatever their length
const DAY = 86_400_000;

const sorted = (moments) => [...new Set(moments.filter((moment) => moment !== null))].sort((a, b) => a - b);

export function makeScale(facts, now, others) {
  const changes = sorted(facts.flatMap((fact) => [fact.from, fact.to]));
  const recordings = sorted(facts.flatMap((fact) => fact.learned));
  const knots = sorted([...changes, ...recordings, now, ...others]);
  const roots = knots.slice(1).map((knot, index) => Math.sqrt(knot - knots[index]));
  const total = roots.reduce((sum, root) => sum + root, 0);
  const places = [roots.length ? BEFORE : 1 - AFTER];
  for (const root of roots) {
    places.push(places.at(-1) + (1 - BEFORE - AFTER) * (((1 - EVEN) * root) / total + EVEN / roots.length));
  }
  const moments = [knots[0] - DAY, ...knots, knots.at(-1) + DAY];
  const positions = [0, ...places, 1];
  return {
    now,
    changes,
    recordings,
    first: moments[0],
    position: (moment) => between(moments, positions, moment),
    moment: (position) => Math.round(between(positions, moments, position)),
  };
}

function between(from, to, value) {
  const next = from.findIndex((point) => point > value);
  if (next <= 0) return to.at(next);
  return to[next - 1] + ((value - from[next - 1]) / (from[next] - from[next - 1])) * (to[next] - to[next - 1]);
}
