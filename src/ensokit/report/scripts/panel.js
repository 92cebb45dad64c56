// A panel keeps its controls, its verdict and its figures on one choice; see parts.py.

const takenNames = new Map();

// A name that no other figure has: the second "distances" is "distances2".
function uniqueName(name) {
  takenNames.set(name, (takenNames.get(name) ?? 0) + 1);
  return takenNames.get(name) > 1 ? name + takenNames.get(name) : name;
}

class Figure {
  constructor(node, part, panel) {
    const index = node.closest("[data-index]")?.dataset.index;
    this.node = node;
    this.part = part;
    this.name = uniqueName(index ? `${part.name}_${index}` : part.name);
    node.id = `figure_${this.name}`;
    this.plot = node.querySelector(".plot");
    this.readout = this.plot && new Readout(this.plot);
    node.querySelector(".download").addEventListener("click", () => {
      const chosen = [this.choice.index ?? "", ...Object.values(panel.chosen)];
      download(part.saved ?? part.table, this.choice, fileName([this.name, ...chosen]));
    });
  }

  show(choice) {
    const { node, part } = this;
    this.choice = choice;
    this.rows = rowsOf(part.table, choice);
    this.drawnWidth = 0;
    node.querySelector(".caption").textContent = textsOf(part.caption, choice).join(" ");
    node.classList.toggle("empty", !this.rows.length);
    node.hidden = !this.rows.length && !node.querySelector(".caption").textContent;
    if (part.type === "TablePart") fillTable(node, part, this.rows);
  }

  // A chart is drawn when it is first in the open, and again when its width changes.
  draw() {
    if (!this.plot || this.node.closest("details:not([open])")) return;
    const width = this.plot.clientWidth;
    if (!width || width === this.drawnWidth) return;
    this.drawnWidth = width;
    const drawPart = this.part.type === "Map" ? drawMap : drawChart;
    drawPart(this.node, this.part, this.rows, this.readout);
  }
}

class Panel {
  constructor(node, declared) {
    this.node = node;
    this.declared = declared;
    this.wanted = { ...declared.first };
    this.selects = [...node.querySelectorAll("select")];
    const figures = [...node.querySelectorAll("figure")];
    this.figures = figures.map((figure, k) => new Figure(figure, declared.parts[k], this));
    for (const select of this.selects) {
      const linked = inAddress(this.key(select.name));
      const value = columnOf(declared.choices, select.name).values.find((one) => `${one}` === linked);
      if (value !== undefined) this.wanted[select.name] = value;
      select.addEventListener("change", () => {
        this.choose({ [select.name]: select.offered[select.selectedIndex] });
        this.figures.forEach((figure) => figure.draw());
        const chosen = Object.entries(this.chosen).map(([name, one]) => [this.key(name), one]);
        keepInAddress(Object.fromEntries(chosen), node);
      });
    }
  }

  key(control) {
    return `${this.figures[0].name}.${control}`;
  }

  // Each control offers what the ones before it allow, and keeps the reader's wish if it can.
  choose(wishes) {
    Object.assign(this.wanted, wishes);
    const { choices, verdict, prose } = this.declared;
    const indices = (choices && columnOf(choices, "index")?.values) ?? [];
    let rows = choices ? rowsOf(choices, { index: closest(indices, this.wanted.index) }) : [{}];
    this.chosen = {};
    for (const select of this.selects) {
      const offered = distinct(rows.map((row) => row[select.name]));
      const value = closest(offered, this.wanted[select.name]);
      select.offered = offered;
      select.replaceChildren(...offered.map((option) => element("option", String(option))));
      select.selectedIndex = offered.indexOf(value);
      rows = rows.filter((row) => row[select.name] === value);
      this.chosen[select.name] = value;
    }
    const paragraphs = textsOf(prose, rows[0]).map((text) => element("p", ...withCode(text)));
    const answer = withCode(textsOf(verdict, rows[0]).join("\n"));
    this.node.querySelector(".verdict").replaceChildren(...answer);
    this.node.querySelector(".prose").replaceChildren(...paragraphs);
    for (const figure of this.figures) figure.show(rows[0]);
  }
}

function closest(offered, wanted) {
  if (offered.includes(wanted)) return wanted;
  return typeof wanted === "number" && wanted > offered.at(-1) ? offered.at(-1) : offered[0];
}
