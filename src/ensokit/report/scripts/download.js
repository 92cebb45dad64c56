// The rows of a part, as a CSV file.

function csvCell(value) {
  const text = String(value ?? "");
  return /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The report's month, the figure and what is chosen in it: ensokit_2026-11_past_plume_ONI_2015_June.
function fileName(words) {
  const parts = ["ensokit", document.body.dataset.report, ...words.filter((word) => word !== "")];
  return `${parts.map((word) => String(word).replace(/[^\p{L}\p{N}_]+/gu, "-").slice(0, 40)).join("_")}.csv`;
}

function download(table, choice, name) {
  const header = table.encoded.map((column) => column.name);
  const rows = rowsOf(table, choice, { saved: true });
  const lines = [header, ...rows.map((row) => header.map((name) => row[name]))];
  const csv = lines.map((cells) => `${cells.map(csvCell).join(",")}\n`);
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(csv, { type: "text/csv;charset=utf-8" }));
  link.download = name;
  link.click();
}
