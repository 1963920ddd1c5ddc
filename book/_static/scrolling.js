// A table or a formula that is wider than the page says so. A table keeps its row names in view.

function scrollingParent(table) {
  const parent = table.parentElement;
  if (getComputedStyle(parent).overflowX === "auto") return parent;
  const box = document.createElement("div");
  box.style.overflowX = "auto";
  table.replaceWith(box);
  box.append(table);
  return box;
}

// A row has no cell in the first column while one from an earlier row still reaches down to it.
function markRowNames(table) {
  let rowsCovered = 0;
  for (const row of table.rows) {
    if (rowsCovered === 0 && row.cells.length > 0) {
      row.cells[0].classList.add("row-name");
      rowsCovered = row.cells[0].rowSpan;
    }
    rowsCovered = Math.max(rowsCovered - 1, 0);
  }
}

// Keep a hint above `place` for as long as the content is wider than its box.
function watchWidth(content, box, place) {
  const hint = document.createElement("p");
  hint.className = "scroll-hint";
  hint.textContent = "Scroll sideways for more →";
  place.before(hint);

  function update() {
    const hiddenWidth = box.scrollWidth - box.clientWidth;
    hint.hidden = hiddenWidth <= 1;
    box.classList.toggle("scrolls", !hint.hidden);
    box.classList.toggle("more-to-the-right", hiddenWidth - box.scrollLeft > 1);
  }
  const observer = new ResizeObserver(update);
  observer.observe(box);
  observer.observe(content);
  box.addEventListener("scroll", update);
}

function watchTable(table) {
  const box = scrollingParent(table);
  markRowNames(table);
  watchWidth(table, box, box);
}

// MathJax puts the box there some time after the page has loaded.
function watchFormula(formula) {
  const observer = new MutationObserver(watchOnceTypeset);
  function watchOnceTypeset() {
    const box = formula.querySelector("mjx-container");
    if (!box) return;
    observer.disconnect();
    watchWidth(box.firstElementChild, box, formula);
  }
  observer.observe(formula, { childList: true });
  watchOnceTypeset();
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("article div.math").forEach(watchFormula);
  document.querySelectorAll("article table").forEach(watchTable);
});
