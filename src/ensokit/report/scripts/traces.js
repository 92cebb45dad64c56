// Plotly's traces for each kind of mark. `customdata` carries each point's row to the readout.

const BAND_OPACITY = 0.16;
const ONE_MONTH = 1 / 12;
const LEAST_LABELLED = 0.12;

function points(rows, x, y) {
  return {
    x: rows.map((row) => x.place(row)),
    y: rows.map((row) => y.place(row)),
    customdata: rows,
    hoverinfo: "none",
  };
}

function hasRange(row) {
  return (row.low ?? null) !== null;
}

function band(rows, x, colour, opacity) {
  const inside = rows.filter(hasRange);
  const back = [...inside].reverse();
  return {
    x: [...inside, ...back].map((row) => x.place(row)),
    y: [...inside.map((row) => row.low), ...back.map((row) => row.high)],
    mode: "none",
    fill: "toself",
    fillcolor: colour,
    opacity,
    hoverinfo: "skip",
  };
}

function whiskers(rows, values, colour) {
  const reach = (end) =>
    rows.map((row) => (hasRange(row) ? Math.abs(row[end] - values.place(row)) : null));
  return { array: reach("high"), arrayminus: reach("low"), color: colour, width: 0 };
}

function bars(rows, x, y, color) {
  return { ...points(rows, x, y), type: "bar", marker: { color, line: { width: 0 } } };
}

function barLabel(chance) {
  if (chance < LEAST_LABELLED) return "";
  return formatted(chance, "percent").replace("over ", "&gt;").replace("%", "");
}

const TRACES = {
  line: (rows, x, y, { colour, width, dash, opacity }) => [
    band(rows, x, colour, BAND_OPACITY),
    {
      ...points(rows, x, y),
      mode: rows.length > 1 ? "lines" : "markers",
      line: { color: colour, width, dash },
      opacity,
    },
  ],
  band: (rows, x, y, { colour, opacity }) => [band(rows, x, colour, opacity)],
  area: (rows, x, y, { colour, opacity }) => [
    { ...bars(rows, x, y, colour), base: 0, width: ONE_MONTH, opacity },
  ],
  bars: (rows, x, y, { colour }) => [
    {
      ...bars(rows, x, y, colour),
      text: y.axis.format === "percent" ? rows.map((row) => barLabel(y.place(row))) : undefined,
      textposition: "inside",
      insidetextanchor: "middle",
      constraintext: "none",
      textangle: 0,
      textfont: { size: 11 },
    },
  ],
  dots: (rows, x, y, { colour, width, symbol, opacity }) => [
    {
      ...points(rows, x, y),
      mode: "markers",
      marker: { color: colour, size: 3 * width, symbol },
      [y.isName ? "error_x" : "error_y"]: whiskers(rows, y.isName ? x : y, colour),
      opacity,
    },
  ],
};

// The series that have rows, in the order in which they are drawn.
function seriesOf(chart, rows) {
  const marks = new Map(chart.marks);
  const unmarked = distinct(rows.map((row) => row[chart.series])).filter((n) => !marks.has(n));
  const others = chart.others ? unmarked.map((name) => [name, chart.others]) : [];
  return [...others, ...marks]
    .map(([name, mark]) => ({ name, mark, rows: rows.filter((r) => r[chart.series] === name) }))
    .filter((series) => series.rows.length);
}

function colourScale({ z, colours }) {
  return {
    hoverongaps: false,
    zmin: z.limits[0],
    zmax: z.limits[1],
    colorscale: colours.map((colour, k) => [k / (colours.length - 1), colour]),
    colorbar: { thickness: 10, outlinewidth: 0, xpad: 4, ypad: 0, tickfont: { size: 12 } },
  };
}

function cells(heatmap, rows, x, y) {
  return {
    ...points(rows, x, y),
    ...colourScale(heatmap),
    type: "heatmap",
    z: rows.map((row) => row[heatmap.z.column]),
    customdata: undefined,
  };
}
