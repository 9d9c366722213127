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

makeSortable([...table.querySelectorAll("th:not(.plot)")], table.tBodies[0]);
for (const row of rows) row.querySelector("a").addEventListener("click", () => (sectionOf(row).open = true));
search.addEventListener("input", filter);
choice.addEventListener("change", filter);
document.querySelector(".tools").hidden = rows.length < 2;
filter();
