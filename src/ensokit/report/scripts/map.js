// A grid with its coasts and borders, at one scale in both directions.

const LAND = "#d3d0c9";
const SEA = "#e6eef8";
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

function blended({ z, colours }, value) {
  const [low, high] = z.limits;
  const place = Math.max(0, Math.min(1, (value - low) / (high - low))) * (colours.length - 1);
  const [from, to] = [Math.floor(place), Math.ceil(place)].map((k) => colours[k]);
  const channel = (hex, k) => parseInt(hex.slice(1 + 2 * k, 3 + 2 * k), 16);
  const mixed = [0, 1, 2].map((k) => channel(from, k) + (place % 1) * (channel(to, k) - channel(from, k)));
  return `rgb(${mixed.map(Math.round)})`;
}

function districts(map, rows, classes) {
  const colour = (value) => (classes.length ? new Map(classes).get(value) : blended(map, value));
  return rows.map((row) => ({
    type: "path",
    path: map.areas[row.place],
    fillcolor: colour(row[map.z.column]),
    line: BORDER,
    layer: "below",
  }));
}

// Unseen points, which answer to the pointer and carry any colour bar.
function districtCentres(map, rows, classes) {
  const [x, y, color] = ["lon", "lat", map.z.column].map((name) => rows.map((row) => row[name]));
  const { zmin: cmin, zmax: cmax, colorscale, colorbar } = classes.length ? {} : colourScale(map);
  const scale = classes.length ? {} : { color, cmin, cmax, colorscale, colorbar };
  return { x, y, mode: "markers", marker: { ...scale, size: 0.1 }, hoverinfo: "none" };
}

function mapStops(map, rows) {
  const line = (row, axis) => ({
    text: axis.title ? `${axis.title}: ${valueWords(row, axis)}` : row[axis.column],
  });
  return rows.map((row) => ({
    x: row.lon,
    y: row.lat,
    heading: row.place ?? `${inDegrees(row.lat, "latitude")} ${inDegrees(row.lon, "longitude")}`,
    rows: [row],
    get lines() {
      const known = [map.z, ...map.details].filter((axis) => row[axis.column] !== null);
      return known.map((axis) => line(row, axis));
    },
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
  const isGrid = map.lons.length > 0;
  const cell = Math.min(room / map.lons.length, height / map.lats.length);
  const size = Math.max(1.5, Math.min(7, cell / 2.8));
  const dotted = Object.keys(map.dots).map((column) => {
    const marked = rows.filter((row) => row[column]);
    const marker = { color: DOT.colour, size, line: { color: "white", width: size > 3 ? 0.7 : 0 } };
    const [x, y] = ["lon", "lat"].map((axis) => marked.map((row) => row[axis]));
    return { x, y, mode: "markers", marker, hoverinfo: "skip" };
  });
  const land = { type: "path", path: map.land, fillrule: "nonzero" };
  const layout = {
    ...plainLayout(plot.clientWidth),
    height: height + margin.t + margin.b,
    margin,
    plot_bgcolor: map.of_sea ? "white" : SEA,
    hovermode: "closest",
    hoverdistance: 80,
    xaxis: degreeAxis(map.x, Math.min(room, (height * span(map.x)) / span(map.y)) / 70),
    yaxis: { ...degreeAxis(map.y, Math.max(2, height / 45)), scaleanchor: "x" },
    shapes: [
      { ...land, fillcolor: LAND, line: { width: 0 }, layer: map.of_sea ? "above" : "below" },
      ...(isGrid ? [{ ...land, line: BORDER }] : districts(map, rows, classes)),
    ].filter((shape) => shape.path),
  };
  Plotly.react(plot, [(isGrid ? mapCells : districtCentres)(map, rows, classes), ...dotted], layout, CONFIG);
  const key = [
    ...classes
      .filter(([name]) => rows.some((row) => row[map.z.column] === name))
      .map(([name, colour]) => element("li", swatch("cell", colour), name)),
    ...Object.values(map.dots).map((label) => element("li", markSwatch(DOT), label)),
    ...(map.of_sea ? [] : [element("li", swatch("cell", LAND), "Land without data")]),
  ];
  figure.querySelector(".key").replaceChildren(...key);
  readout.reset(mapStops(map, rows));
  if (isNew) readout.listen();
}
