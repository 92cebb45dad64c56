// The age of the page and of its forecast, on the day that it is read.

function counted(number, unit) {
  return `${number} ${unit}${number === 1 ? "" : "s"}`;
}

function monthNumber(label) {
  const [year, month] = label.split("-").map(Number);
  return 12 * year + month - 1;
}

// The two seasons that are so many months ahead of today. If the forecast does not reach them,
// the usual two are shown under their dates alone.
function showSeasons(holder, month) {
  const cards = [...holder.children];
  const distance = (card) => monthNumber(card.dataset.centre) - month;
  const wanted = holder.dataset.ahead.split(" ").map(Number);
  const ahead = cards.filter((card) => wanted.includes(distance(card)));
  const isReached = ahead.length === wanted.length;
  for (const card of cards) {
    card.hidden = !(isReached ? ahead.includes(card) : "usual" in card.dataset);
    card.querySelector(".ahead").textContent = isReached ? `${distance(card)} months ahead` : "";
  }
}

function showAges(now) {
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  const month = 12 * now.getFullYear() + now.getMonth();
  for (const span of document.querySelectorAll("[data-written]")) {
    const days = Math.round((today - Date.parse(span.dataset.written)) / 86_400_000);
    span.textContent = days > 0 ? ` (${counted(days, "day")} ago)` : days ? "" : " (today)";
  }
  for (const age of document.querySelectorAll(".age")) {
    age.classList.toggle("warning", month >= monthNumber(age.dataset.expiry));
    age.querySelector("span").textContent = counted(month - monthNumber(age.dataset.issue), "month");
  }
  for (const holder of document.querySelectorAll("[data-ahead]")) showSeasons(holder, month);
}
