// Sorts and filters an audit's tables. The page is whole without it.
for (const part of document.querySelectorAll(".searchable")) {
  const [table, tools, search, choice, count] = ["table", ".tools", "input", "select", "span"].map((kind) => part.querySelector(kind));
  const head = table.rows[0];
  table.createTHead().append(head);
  const rows = [...table.tBodies[0].rows];
  const classOf = (row) => row.cells[1].textContent;
  const words = (row) => [...row.querySelectorAll("td:not(.r)")].map((cell) => cell.textContent.toLowerCase());

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const row of rows) {
      row.hidden = !words(row).some((text) => text.includes(wanted)) || ![classOf(row), ""].includes(choice.value);
    }
    count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  }

  for (const name of [...new Set(rows.map(classOf))].sort()) choice.add(new Option(name));
  makeSortable([...head.cells], table.tBodies[0]);
  search.addEventListener("input", filter);
  choice.addEventListener("change", filter);
  tools.hidden = rows.length < 2;
  filter();
}
