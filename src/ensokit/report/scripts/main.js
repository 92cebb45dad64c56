// Start the page, and follow the switch of index, the folds, the window and the printer.

const panels = [];
let turns = 0;
const figures = () => panels.flatMap((panel) => panel.figures);

// One figure at a time, from the top, so that the page answers while they are drawn.
// A later call takes over.
async function drawInTurn() {
  const turn = ++turns;
  document.body.ariaBusy = true;
  for (const figure of figures()) {
    figure.draw();
    await new Promise((resolve) => setTimeout(resolve));
    if (turn !== turns) return;
  }
  document.body.ariaBusy = false;
}

function showIndex() {
  const index = document.querySelector("[name=index]:checked").value;
  for (const part of document.querySelectorAll("[data-index]")) {
    part.hidden = part.dataset.index !== index;
  }
  for (const panel of panels) panel.choose({ index });
  return drawInTurn();
}

// What stands above the reader changes its height with the index, so the page is moved to match.
function switchIndex({ target }) {
  const sections = [...document.querySelectorAll("section")];
  const top = (section) => section.getBoundingClientRect().top;
  const read = sections.findLast((section) => top(section) < innerHeight / 2) ?? sections[0];
  const before = top(read);
  keepInAddress({ index: target.value });
  showIndex();
  for (const figure of figures()) if (top(figure.node) < innerHeight) figure.draw();
  scrollBy(0, top(read) - before);
}

// The printer takes the page as it stands, so the folds open and all is drawn at the paper's width.
function preparePrint() {
  const closed = [...document.querySelectorAll("main details:not([open])")];
  const setPrinting = (printing) => {
    for (const fold of closed) fold.open = printing;
    document.body.classList.toggle("paper", printing);
    for (const figure of figures()) figure.draw();
  };
  setPrinting(true);
  addEventListener("afterprint", () => setPrinting(false), { once: true });
}

// A link may lead into a fold.
function openFold(id) {
  const fold = document.getElementById(id)?.querySelector(":scope.folded > details");
  if (fold) fold.open = true;
}

function followClick({ target }) {
  const link = target.closest("a[href^='#']");
  if (link) openFold(link.hash.slice(1));
  if (!target.closest(".menu summary")) document.querySelector(".menu").open = false;
}

function followFolds() {
  const open = [...document.querySelectorAll(".folded:has(> details[open])")];
  keepInAddress({ open: open.map((section) => section.id).join(" ") });
  drawInTurn();
}

function showLinkedView() {
  const target = location.hash.slice(1);
  for (const radio of document.querySelectorAll("[name=index]")) {
    if (radio.value === inAddress("index")) radio.checked = true;
  }
  [target, ...(inAddress("open") ?? "").split(" ")].forEach(openFold);
  showIndex();
  const section = document.getElementById(target);
  if (!section) return;
  const { top } = section.getBoundingClientRect();
  figures().filter(({ node }) => node.getBoundingClientRect().top < top).forEach((one) => one.draw());
  section.scrollIntoView();
}

showAges(new Date());
document.addEventListener("visibilitychange", () => showAges(new Date()));
document.addEventListener("click", followClick);
await loadLibrary();
for (const node of document.querySelectorAll(".panel")) {
  panels.push(new Panel(node, JSON.parse(await unpacked(node.querySelector("script")))));
}
document.querySelector(".switch").addEventListener("change", switchIndex);
document.addEventListener("toggle", followFolds, { capture: true });
addEventListener("resize", drawInTurn);
addEventListener("beforeprint", preparePrint);
showLinkedView();
