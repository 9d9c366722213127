// Sorting and filtering. The page is whole without it.
const table = document.getElementById("forest");
const rows = [...table.tBodies[0].rows];
const [search, choice, count] = ["search", "choice", "count"].map((id) => document.getElementById(id));
const sectionOf = (row) => document.getElementById(row.querySelector("a").hash.slice(1));

function filter() {
  const wanted = search.value.trim().toLowerCase();
  for (const row of rows) {
    const [name, decision] = [...row.cells].map((cell) => cell.textContent.toLowerCase());
    row.hidden = sectionOf(row).hidden = !name.includes(wanted) || !decision.startsWith(choice.value);
  }
  count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} packages`;
}

function sort(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const text = (row) => row.cells[header.cellIndex].textContent;
  const number = (row) => (Number.isNaN(parseFloat(text(row))) ? sign * Number.MAX_VALUE : parseFloat(text(row)));
  const order = header.classList.contains("r")
    ? (a, b) => number(a) - number(b)
    : (a, b) => text(a).localeCompare(text(b), "en", { numeric: true });
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  table.tBodies[0].append(...rows.sort((a, b) => sign * order(a, b)));
}

for (const header of table.querySelectorAll("th:not(.plot)")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sort(header));
  header.append(button);
}
for (const row of rows) row.querySelector("a").addEventListener("click", () => (sectionOf(row).open = true));
search.addEventListener("input", filter);
choice.addEventListener("change", filter);
document.querySelector(".tools").hidden = rows.length < 2;
filter();
