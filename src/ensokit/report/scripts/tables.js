// A table is a list of columns. Each has its distinct values, and a code for each row.

function columnOf(table, name) {
  return table.encoded.find((column) => column.name === name);
}

// The rows that suit a choice, as objects. With `saved`, text is made safe for a spreadsheet.
function rowsOf(table, choice = {}, { saved = false } = {}) {
  let rows = table.encoded[0].codes.map((_, row) => row);
  for (const { name, values, codes } of table.encoded) {
    if (name in choice) {
      rows = rows.filter((row) => codes[row] < 0 || values[codes[row]] === choice[name]);
    }
  }
  const cell = (column, row) => ((saved && column.saved) || column.values)[column.codes[row]];
  return rows.map((row) =>
    Object.fromEntries(table.encoded.map((column) => [column.name, cell(column, row) ?? null])),
  );
}

function textsOf(text, choice) {
  if (typeof text === "string") return text ? [text] : [];
  return rowsOf(text, choice).map((row) => row.text).filter(Boolean);
}

// Text as nodes, with its `commands` set as code.
function withCode(text) {
  return text.split("`").map((piece, k) => (k % 2 ? element("code", piece) : piece)).filter(Boolean);
}

function distinct(values) {
  return [...new Set(values)];
}

// Text reaches the page only through here or `textContent`, and so is never read as markup.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function swatch(kind, colour, opacity = 1) {
  const made = element("i");
  made.className = `swatch ${kind}`;
  Object.assign(made.style, { color: colour, opacity });
  return made;
}

function fillTable(figure, part, rows) {
  const { columns } = part;
  if (!columns.length) return;
  const cell = (row, [name, heading], position) => {
    const text = String(row[name] ?? "");
    const made = element(position ? "td" : "th", text);
    const key = Object.keys(part.keys).find((words) => text.startsWith(words));
    if (key) made.prepend(swatch("bars", part.keys[key]));
    if (position) made.dataset.heading = heading;
    else made.scope = "row";
    return made;
  };
  const line = (row) => element("tr", ...columns.map((column, k) => cell(row, column, k)));
  figure.querySelector("tbody").replaceChildren(...rows.map(line));
}
