// Makes a table's headers sort its rows. Cells without a number come last either way.
function makeSortable(headers, body) {
  function sort(header) {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const text = (row) => row.cells[header.cellIndex].textContent;
    const number = (row) => (Number.isNaN(parseFloat(text(row))) ? sign * Number.MAX_VALUE : parseFloat(text(row)));
    const collator = new Intl.Collator("en", { numeric: true });
    const order = header.classList.contains("r")
      ? (a, b) => number(a) - number(b)
      : (a, b) => collator.compare(text(a), text(b));
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = [...body.rows].sort((a, b) => sign * order(a, b));
    body.replaceChildren();
    for (const row of rows) body.append(row);
  }
  for (const header of headers) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    button.addEventListener("click", () => sort(header));
    header.append(button);
  }
}
