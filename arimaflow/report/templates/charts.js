// Draws the Chart of blocks.py as SVG, with its values on hover and on the arrow keys.

const SVG = "http://www.w3.org/2000/svg";
const TOP = 8, BOTTOM = 24, RIGHT = 10, LETTER = 6.6;

function html(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
const baseOf = (layer) => layer.base ?? (layer.mark === "bars" ? layer.y.map(() => 0) : []);

// Where values land in a plot of this size, and the ticks of both axes.
function frameOf(chart, width, height) {
  const xs = chart.layers.flatMap((layer) => layer.x ?? []);
  const bars = chart.layers.find((layer) => layer.mark === "bars");
  const [x0, x1] = extent(xs, bars ? Math.min(0.06, 0.7 / bars.x.length) : 0.01, UNIT_LENGTHS[chart.unit] ?? 1);
  const ys = chart.layers.flatMap((layer) => [...(layer.y ?? []), ...baseOf(layer)]);
  const [y0, y1] = extent(chart.from_zero ? [0, ...ys] : ys, 0.06);
  const yTicks = numberTicks(y0, y1, height / 32);
  const left = 10 + LETTER * Math.max(2, ...yTicks.map((tick) => tick.label.length));
  const right = width - RIGHT, bottom = height - BOTTOM, room = (right - left) / 64;
  const whole = xs.filter((x) => !Number.isInteger(x)).length <= 1;
  const xTicks = chart.unit === "number" ? numberTicks(x0, x1, room, whole ? 1 : 0)
    : timeTicks(x0, x1, room, chart.unit);
  if (chart.unit === "number" && !chart.x_name) for (const tick of xTicks) tick.label = String(tick.value);
  return { left, right, bottom, xTicks, yTicks, x: scale(x0, x1, left, right), y: scale(y0, y1, bottom, TOP) };
}

function pathOf(layer, frame) {
  const at = (i, values = layer.y) => `${frame.x(layer.x[i]).toFixed(1)},${frame.y(values[i]).toFixed(1)}`;
  const known = (layer.y ?? []).flatMap((value, i) => (value === null ? [] : [i]));
  const base = baseOf(layer);
  switch (layer.mark) {
    case "line": return known.map((i, rank) => (known[rank - 1] === i - 1 ? "L" : "M") + at(i)).join("");
    case "bars": return known.map((i) => `M${at(i, base)}L${at(i)}`).join("");
    case "band": return `M${[...known.map((i) => at(i)), ...known.toReversed().map((i) => at(i, base))].join("L")}Z`;
    case "rule": return `M${frame.x(layer.x[0])},${TOP}V${frame.bottom}`;
    case "zone": return `M${frame.left},${frame.y(layer.y[0])}H${frame.right}V${frame.y(layer.y[1])}H${frame.left}Z`;
    case "points": return known.map((i) => `M${at(i)}${circle(layer.hollow ? 5 : 1.5)}`).join("");
  }
}

const circle = (r) => `m${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`;

function paint(layer, d, thickness = 1.6) {
  const area = layer.mark === "band" || layer.mark === "zone";
  return svg("path", {
    d, opacity: layer.opacity, "stroke-width": thickness,
    fill: area || (layer.mark === "points" && !layer.hollow) ? layer.ink : "none",
    stroke: area ? "none" : layer.ink,
    "stroke-dasharray": layer.dashed ? "5 3" : "none",
  });
}

function drawLayer(layer, frame) {
  const width = frame.right - frame.left;
  const thickness = layer.mark === "bars" ? Math.min(16, (0.6 * width) / layer.x.length)
    : layer.mark === "line" && layer.x.length > width / 3 ? 1.1 : 1.6;
  return paint(layer, pathOf(layer, frame), thickness);
}

function drawAxes(frame) {
  const { left, right, bottom } = frame;
  const fits = ({ value, label }) => frame.x(value) + (label.length * LETTER) / 2 <= right + RIGHT;
  return [
    ...frame.yTicks.flatMap(({ value, label }) => [
      svg("path", { class: value === 0 ? "axis" : "grid", d: `M${left},${frame.y(value)}H${right}` }),
      svg("text", { x: left - 6, y: frame.y(value) + 4, "text-anchor": "end" }, label),
    ]),
    ...frame.xTicks.filter(fits).flatMap(({ value, label }) => [
      svg("path", { class: "axis", d: `M${frame.x(value)},${bottom}v4` }),
      svg("text", { x: frame.x(value), y: bottom + 17, "text-anchor": "middle" }, label),
    ]),
  ];
}

function legendOf(chart) {
  const shapes = { line: "M0,6H20", rule: "M10,0V12", points: `M10,6${circle(4.5)}`, bars: "M0,6H20" };
  const items = chart.layers.filter((layer) => layer.in_legend).toReversed().map((layer) => {
    const swatch = paint(layer, shapes[layer.mark] ?? "M0,0H20V12H0Z", layer.mark === "bars" ? 12 : 1.8);
    return html("li", "", svg("svg", { width: 20, height: 12, "aria-hidden": true }, swatch), layer.label);
  });
  return html("ul", "legend", ...items);
}

// What each layer holds at one x, the front layer first.
function readoutAt(chart, x) {
  const values = new Map();
  for (const layer of chart.layers.filter((each) => each.x && each.y).toReversed()) {
    const i = layer.x.indexOf(x);
    if (i < 0 || layer.y[i] === null) continue;
    values.set(layer.label, (layer.base ? `${numberLabel(layer.base[i])} to ` : "") + numberLabel(layer.y[i]));
  }
  const rows = [...values].map(([label, value]) => html("div", "", html("span", "", `${label} `), value));
  return [html("b", "", pointLabel(chart, x)), ...rows];
}

function drawChart(figure) {
  const source = figure.querySelector("script"), chart = JSON.parse(source.textContent);
  if (!chart.layers.length) return;
  const stops = [...new Set(chart.layers.flatMap((layer) => layer.x?.filter((_, i) => layer.y?.[i] != null) ?? []))];
  stops.sort((a, b) => a - b);
  const canvas = svg("svg", { "aria-hidden": true }), cursor = svg("path", { class: "axis" });
  const readout = Object.assign(html("div", "readout"), { hidden: true, role: "status" });
  const plot = Object.assign(html("div", "plot", canvas, readout), { tabIndex: 0, role: "group" });
  plot.ariaLabel = `Chart: ${chart.title}. The arrow keys read its values.`;
  source.replaceWith(plot, legendOf(chart));
  if (chart.x_name) plot.after(html("div", "x-name", chart.x_name));

  let frame, stop = stops.length - 1;
  new ResizeObserver(() => {
    if (!plot.clientWidth) return;
    frame = frameOf(chart, plot.clientWidth, plot.clientHeight);
    canvas.replaceChildren(...drawAxes(frame), ...chart.layers.map((layer) => drawLayer(layer, frame)), cursor);
  }).observe(plot);

  function point(wanted) {
    if (!frame) return;
    stop = Math.max(0, Math.min(stops.length - 1, wanted));
    const x = frame.x(stops[stop]);
    cursor.setAttribute("d", `M${x},${TOP}V${frame.bottom}`);
    readout.replaceChildren(...readoutAt(chart, stops[stop]));
    readout.hidden = false;
    readout.style.left = `${Math.max(0, x > plot.clientWidth / 2 ? x - readout.offsetWidth - 10 : x + 10)}px`;
  }
  function follow(event) {
    const x = event.clientX - plot.getBoundingClientRect().left;
    const distances = stops.map((each) => Math.abs(frame?.x(each) - x));
    point(distances.indexOf(Math.min(...distances)));
  }
  function leave() {
    readout.hidden = true;
    cursor.removeAttribute("d");
  }
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointerleave", leave);
  plot.addEventListener("focus", () => point(stop));
  plot.addEventListener("blur", leave);
  plot.addEventListener("keydown", (event) => {
    const wanted = { ArrowLeft: stop - 1, ArrowRight: stop + 1, Home: 0, End: Infinity }[event.key];
    if (wanted === undefined || event.altKey) return;
    event.preventDefault();
    point(wanted);
  });
}

function drawSparkline(source) {
  const { layers } = JSON.parse(source.textContent), width = 120, height = 26;
  const [x0, x1] = extent(layers.flatMap((layer) => layer.x), 0.02, 1);
  const [y0, y1] = extent(layers.flatMap((layer) => layer.y), 0.08);
  const frame = { x: scale(x0, x1, 0, width), y: scale(y0, y1, height, 0) };
  const paths = layers.map((layer) => paint(layer, pathOf(layer, frame), 1.3));
  source.replaceWith(svg("svg", { width, height, "aria-hidden": true }, ...paths));
}

const drawCharts = (root) => root.querySelectorAll("figure.chart").forEach(drawChart);
