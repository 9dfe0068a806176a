// Ticks and labels. A time is wall-clock milliseconds since 1970, so it is always read as UTC.

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const MONTH = 30.44 * DAY, YEAR = 12 * MONTH, FIRST_MONDAY = 4 * DAY;
const UNIT_LENGTHS = { year: YEAR, month: MONTH, day: DAY, minute: MINUTE, second: SECOND };
const TIME_STEPS = [
  [SECOND, [1, 5, 15, 30]], [MINUTE, [1, 5, 15, 30]], [HOUR, [1, 3, 6, 12]], [DAY, [1, 2, 7, 14]],
  [MONTH, [1, 2, 3, 6]], [YEAR, [1, 2, 5, 10, 20, 50, 100, 200, 500, 5000]],
].flatMap(([unit, counts]) => counts.map((count) => count * unit));

const YEARS = { year: "numeric" };
const MONTHS = { ...YEARS, month: "short" };
const DAYS = { day: "numeric", month: "short" };
const MINUTES = { hour: "2-digit", minute: "2-digit" };
const SECONDS = { ...MINUTES, second: "2-digit" };
const FULL_DAYS = { ...DAYS, ...YEARS, weekday: "short" };
const FULL_TIMES = {
  year: YEARS, month: MONTHS, day: FULL_DAYS,
  minute: { ...FULL_DAYS, ...MINUTES }, second: { ...FULL_DAYS, ...SECONDS },
};

function timeLabel(time, parts) {
  return new Date(time).toLocaleString("en-GB", { timeZone: "UTC", ...parts });
}

function numberLabel(value, notation = "standard", digits = 15) {
  const size = Math.abs(value);
  const extreme = size >= 1e15 || (size > 0 && size < 1e-5);
  const options = { notation: extreme ? "scientific" : notation, maximumSignificantDigits: extreme ? 5 : digits };
  return (value + 0).toLocaleString("en-US", options).replace("E", "e").replace(/^-/, "−");
}

function pointLabel(chart, x) {
  if (chart.unit !== "number") return timeLabel(x, FULL_TIMES[chart.unit]);
  return `${chart.x_name || "Time"} ${chart.x_name ? numberLabel(x) : x}`;
}

function multiples(low, high, step, offset = 0) {
  const first = Math.ceil((low - offset) / step), last = Math.floor((high - offset) / step);
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, i) => (first + i) * step + offset);
}

function numberTicks(low, high, most, least = 0) {
  const rough = Math.max((high - low) / most, least), power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= rough);
  const size = Math.max(-low, high), notation = size >= 1e5 && step > size / 1000 ? "compact" : "standard";
  return multiples(low, high, step).map((value) => ({ value, label: numberLabel(value, notation, 12) }));
}

function timeTicks(low, high, most, unit) {
  const step = TIME_STEPS.find((each) => each >= Math.max((high - low) / most, UNIT_LENGTHS[unit]));
  if (step < MONTH) {
    const clock = step < MINUTE ? SECONDS : MINUTES;
    const parts = (time, i) => (time % DAY ? clock : i || most < 8 ? DAYS : { ...DAYS, ...YEARS });
    return multiples(low, high, step, FIRST_MONDAY)
      .map((value, i) => ({ value, label: timeLabel(value, parts(value, i)) }));
  }
  const month = (time) => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
  return multiples(month(low - 1) + 1, month(high), Math.round(step / MONTH))
    .map((months) => new Date(0).setUTCFullYear(0, months))
    .map((value) => ({ value, label: timeLabel(value, step < YEAR ? MONTHS : YEARS) }));
}

// The range of the known values, with a margin, and some width even if they are all the same.
function extent(values, margin, lonely) {
  const known = values.filter((value) => value !== null);
  const low = Math.min(...known), high = Math.max(...known);
  const pad = high - low > 1e-12 * Math.abs(high) ? (high - low) * margin : lonely ?? (Math.abs(high) / 10 || 1);
  return [low - pad, high + pad];
}
