// Draw the rows of a chart or a heatmap at the width that its figure has now.

const ROW_HEIGHT = 30;
const AXIS_WIDTH = 44;
const CURSOR = { showspikes: true, spikemode: "across", spikethickness: -1, spikecolor: "black" };
const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };

function markSwatch({ kind, dash, symbol, colour, opacity }) {
  return swatch(`${kind} ${dash} ${symbol}`, colour, opacity);
}

function fillKey(figure, series) {
  const marks = new Map(series.map(({ name, mark }) => [mark.label ?? name, mark]));
  marks.delete("");
  const entries = [...marks].map(([label, mark]) => element("li", markSwatch(mark), label));
  figure.querySelector(".key").replaceChildren(...entries);
}

function plainLayout(width) {
  const { fontFamily, color } = getComputedStyle(document.body);
  return {
    width,
    font: { family: fontFamily, size: 12, color },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    dragmode: false,
  };
}

function layoutOf(part, x, y, width) {
  const alongX = !(part.nearest || part.z || y.isName);
  return {
    ...plainLayout(width),
    height: y.isName ? 50 + ROW_HEIGHT * y.order.length : part.height,
    minreducedheight: ROW_HEIGHT / 2,
    margin: { l: 8, r: 14, t: 8, b: 8, pad: 2 },
    barmode: "relative",
    bargap: 0.12,
    hovermode: alongX ? "x" : y.isName ? "y" : "closest",
    hoverdistance: 60,
    xaxis: { ...x.layout(width - AXIS_WIDTH), ...(y.isName ? {} : CURSOR) },
    yaxis: { ...y.layout(), ...(alongX ? {} : CURSOR) },
    shapes: [...x.rules("x"), ...y.rules("y")],
  };
}

function drawChart(figure, part, rows, readout) {
  const plot = figure.querySelector(".plot");
  const isNew = !plot.data;
  const [x, y] = [part.x, part.y].map((axis) => new Scale(axis, part.table, rows));
  const series = part.z ? [] : seriesOf(part, rows);
  const traces = part.z
    ? [cells(part, rows, x, y)]
    : series.flatMap(({ rows, mark }) => TRACES[mark.kind](rows, x, y, mark));
  const drawn = traces.filter((trace) => trace.x.length);
  Plotly.react(plot, drawn, layoutOf(part, x, y, plot.clientWidth), CONFIG);
  fillKey(figure, series);
  readout.reset(part.z ? heatmapStops(part, rows, x, y) : chartStops(part, series, x, y));
  if (isNew) readout.listen();
}
