// Where a row lies on an axis, what that place is called, and which places get a tick.

const LETTER_WIDTH = 7;
const TICK_GAP = 16;
const MOST_NAMED_PLACES = 60;
const NAME_LETTERS = 17;
const GRID = "#ebe8e2";

// Plotly reads a few tags in its labels.
function escaped(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function formatted(value, format) {
  if (format === "longitude" || format === "latitude") return inDegrees(value, format);
  if (format === "percent") {
    if (value >= 0.995) return "over 99%";
    if (value < 0.005) return "under 1%";
    return `${Math.round(100 * value)}%`;
  }
  const digits = format === "signed"
    ? { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "exceptZero" }
    : { maximumSignificantDigits: Math.abs(value) < 1 ? 3 : 4, useGrouping: false };
  return value.toLocaleString("en", digits).replace("-", "−");
}

function spaced(places, apart) {
  const kept = places.slice(0, 1);
  for (const place of places) if (place - kept.at(-1) > apart) kept.push(place);
  return kept;
}

class Scale {
  constructor(axis, table, rows) {
    const column = columnOf(table, axis.column);
    this.axis = axis;
    this.rows = rows;
    this.isMonth = column.is_month;
    this.isName = !this.isMonth && typeof column.values[0] === "string";
    this.order = this.isName ? distinct(rows.map((row) => row[axis.column])) : [];
  }

  place(row) {
    const value = row[this.axis.column];
    if (this.isName) return this.order.indexOf(value);
    if (!this.isMonth) return value;
    const [year, month] = value.split("-").map(Number);
    return year + (month - 1) / 12;
  }

  name(row) {
    const value = row[this.axis.names || this.axis.column];
    return typeof value === "string" ? value : formatted(value, this.axis.format);
  }

  heading(row) {
    const isNumber = typeof row[this.axis.names || this.axis.column] === "number";
    return isNumber ? `${this.axis.title}: ${this.name(row)}` : this.name(row);
  }

  // Plotly's settings for this axis, across `room` pixels if it is the horizontal one.
  layout(room) {
    const named = this.isName || this.axis.names;
    return {
      type: "linear",
      fixedrange: true,
      automargin: room ? "bottom" : "left",
      zeroline: false,
      tickangle: 0,
      showgrid: !named && !room,
      gridcolor: GRID,
      ticks: room ? "outside" : "",
      tickcolor: GRID,
      tickformat: this.axis.format === "percent" ? ".0%" : "",
      range: this.isName ? [this.order.length - 0.5, -0.5] : this.axis.limits?.slice(),
      ...(named ? this.namedTicks(room) : {}),
      ...(this.axis.format === "longitude" ? degreeAxis(this.axis, room / 70) : {}),
    };
  }

  namedTicks(room) {
    const names = new Map(this.rows.map((row) => [this.place(row), this.name(row)]));
    let places = [...names.keys()].sort((a, b) => a - b);
    if (places.length > MOST_NAMED_PLACES && !this.isName) return {};
    const short = new RegExp(`\\S.{0,${NAME_LETTERS}}(?=\\s|$)|\\S{1,${NAME_LETTERS}}`, "g");
    const lines = (place) => names.get(place).match(room ? /\S+/g : short) ?? [];
    if (room) {
      const letters = Math.max(...places.flatMap(lines).map((line) => line.length));
      const [first, last] = this.axis.limits ?? [places[0], places.at(-1)];
      const apart = ((last - first) * (letters * LETTER_WIDTH + TICK_GAP)) / room;
      places = spaced(places, apart);
    }
    const ticktext = places.map((place) => lines(place).map(escaped).join("<br>"));
    return { tickvals: places, ticktext };
  }

  rules(side) {
    const other = side === "x" ? "y" : "x";
    return Object.entries(this.axis.rules).map(([value, color]) => ({
      type: "line",
      layer: "below",
      line: { color, width: 1, dash: "dot" },
      [`${side}0`]: Number(value),
      [`${side}1`]: Number(value),
      [`${other}ref`]: "paper",
      [`${other}0`]: 0,
      [`${other}1`]: 1,
    }));
  }
}
