// A grid with its coasts and borders, at one scale in both directions.

const LAND = "#e4e1da";
const BORDER = { color: "#505862", width: 0.6 };
const TALLEST_MAP = 560;
const DOT = { kind: "dots", colour: "#1c2127", dash: "", symbol: "circle", opacity: 1 };

function inDegrees(value, format) {
  const angle = format === "longitude" ? ((((value + 180) % 360) + 360) % 360) - 180 : value;
  const [positive, negative] = format === "longitude" ? "EW" : "NS";
  const side = angle % 180 === 0 ? "" : angle > 0 ? positive : negative;
  return `${Number(Math.abs(angle).toFixed(2))}°${side}`;
}

function degreeAxis({ limits: [first, last], format }, most) {
  const step = [1, 2, 5, 10, 20, 30, 60, 90].find((one) => (last - first) / one <= most) ?? 120;
  const tickvals = [];
  for (let at = step * Math.ceil(first / step); at <= last; at += step) tickvals.push(at);
  return {
    range: [first, last],
    tickvals,
    ticktext: tickvals.map((value) => inDegrees(value, format)),
    tickangle: 0,
    fixedrange: true,
    constrain: "domain",
    showgrid: false,
    zeroline: false,
    showline: true,
    mirror: true,
    linecolor: LAND,
  };
}

// Named classes are numbered, and each gets a flat step of the colour scale.
function mapCells(map, rows, classes) {
  const z = map.lats.map(() => map.lons.map(() => null));
  const [across, upward] = [map.lons, map.lats].map((axis) => new Map(axis.map((at, k) => [at, k])));
  const names = classes.map(([name]) => name);
  for (const row of rows) {
    const value = row[map.z.column];
    z[upward.get(row.lat)][across.get(row.lon)] = classes.length ? names.indexOf(value) : value;
  }
  const trace = { type: "heatmap", x: map.lons, y: map.lats, z, hoverinfo: "none" };
  if (!classes.length) return { ...trace, ...colourScale(map) };
  const steps = classes.flatMap(([, colour], k) => [k, k + 1].map((end) => [end / names.length, colour]));
  const scale = { zmin: -0.5, zmax: names.length - 0.5, colorscale: steps };
  return { ...trace, ...scale, showscale: false, hoverongaps: false };
}

function mapStops(map, rows) {
  return rows.map((row) => ({
    x: row.lon,
    y: row.lat,
    heading: `${inDegrees(row.lat, "latitude")} ${inDegrees(row.lon, "longitude")}`,
    rows: [row],
    lines: [{ text: map.point ? row[map.point] : `${map.z.title}: ${valueWords(row, map.z)}` }],
  }));
}

function drawMap(figure, map, rows, readout) {
  const plot = figure.querySelector(".plot");
  const isNew = !plot.data;
  const classes = map.colours.filter(Array.isArray);
  const span = ({ limits: [first, last] }) => last - first;
  const margin = { l: 42, r: classes.length ? 20 : 68, t: 8, b: 24, autoexpand: false };
  const room = plot.clientWidth - margin.l - margin.r;
  const height = Math.max(60, Math.min(TALLEST_MAP, (room * span(map.y)) / span(map.x)));
  const cell = Math.min(room / map.lons.length, height / map.lats.length);
  const dotted = Object.keys(map.dots).map((column) => {
    const marked = rows.filter((row) => row[column]);
    const marker = { color: DOT.colour, size: Math.max(1.5, Math.min(6, cell / 3.5)) };
    const [x, y] = ["lon", "lat"].map((axis) => marked.map((row) => row[axis]));
    return { x, y, mode: "markers", marker, hoverinfo: "skip" };
  });
  const land = { type: "path", path: map.land, fillrule: "nonzero" };
  const layout = {
    ...plainLayout(plot.clientWidth),
    height: height + margin.t + margin.b,
    margin,
    hovermode: "closest",
    xaxis: degreeAxis(map.x, Math.min(room, cell * map.lons.length) / 70),
    yaxis: { ...degreeAxis(map.y, Math.max(2, height / 45)), scaleanchor: "x" },
    shapes: map.land && [
      { ...land, fillcolor: LAND, line: { width: 0 }, layer: map.of_sea ? "above" : "below" },
      { ...land, line: BORDER },
    ],
  };
  Plotly.react(plot, [mapCells(map, rows, classes), ...dotted], layout, CONFIG);
  const key = [
    ...classes.map(([name, colour]) => element("li", swatch("bars", colour), name)),
    ...Object.values(map.dots).map((label) => element("li", markSwatch(DOT), label)),
    ...(map.of_sea ? [] : [element("li", swatch("bars", LAND), "Land without data")]),
  ];
  figure.querySelector(".key").replaceChildren(...key);
  readout.reset(mapStops(map, rows));
  if (isNew) readout.listen();
}
