// The review list, and the series views that it opens. The address names the open series, so Back and links work.

const PAGE = 20, ROUTE = "#series=";
const byId = (id) => document.getElementById(id);

// Returns a function that gives the rows that match, in their present order.
function setUpList(rows) {
  const search = byId("search"), kind = byId("kind"), body = byId("list").tBodies[0];
  const textOf = (row) => `${row.dataset.id} ${row.querySelector(".why").textContent}`.toLowerCase();
  let limit = PAGE;

  function matching() {
    const words = search.value.toLowerCase().split(/\s+/);
    const ofKind = ({ kinds }) => (kind.value === "any" ? kinds : kinds.includes(kind.value));
    return rows.filter((row) => ofKind(row.dataset) && words.every((word) => textOf(row).includes(word)));
  }
  function show(count) {
    limit = count;
    const found = matching(), shown = found.slice(0, limit);
    body.replaceChildren(...shown);
    body.querySelectorAll(".spark script").forEach(drawSparkline);
    byId("more").hidden = shown.length === found.length;
    byId("shown").textContent = found.length ? `Showing ${shown.length} of ${found.length}.`
      : "No listed series matches.";
  }
  function sortBy(button) {
    const head = button.parentElement, { key } = button.dataset, numeric = "numeric" in button.dataset;
    const descending = head.ariaSort ? head.ariaSort === "ascending" : numeric;
    for (const each of head.parentElement.cells) each.ariaSort = null;
    head.ariaSort = descending ? "descending" : "ascending";
    const compare = numeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
    const blank = (row) => ["", "-1"].includes(row.dataset[key]) && key !== "id";
    rows.sort((a, b) => blank(a) - blank(b) || compare(a.dataset[key], b.dataset[key]) * (descending ? -1 : 1));
    show(limit);
  }

  search.addEventListener("input", () => show(PAGE));
  kind.addEventListener("change", () => show(PAGE));
  byId("more").addEventListener("click", () => {
    const next = limit;
    show(limit + 5 * PAGE);
    body.rows[next].querySelector("a").focus();
  });
  for (const button of byId("list").querySelectorAll("button")) button.addEventListener("click", () => sortBy(button));
  show(PAGE);
  return matching;
}

function unpack(view) {
  const bytes = Uint8Array.from(atob(view), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

function setUpViews(rows, matching) {
  const linkOf = (row) => row?.querySelector("a");
  let open = null, scrolled = 0;

  async function route() {
    const { hash } = location;
    const row = hash.startsWith(ROUTE) && rows.find((each) => linkOf(each).hash === hash);
    const markup = row && (await unpack(row.dataset.view));
    if (hash !== location.hash) return;
    if (row && !open) scrolled = scrollY;
    byId("front").hidden = Boolean(row);
    byId("detail").hidden = !row;
    if (row) showSeries(row, markup);
    else if (open) showList();
    open = row;
  }
  function showSeries(row, markup) {
    byId("view").innerHTML = markup; // escaped by the templates
    drawCharts(byId("view"));
    const order = matching(), place = order.indexOf(row);
    for (const [id, step] of [["earlier", -1], ["later", 1]]) {
      const target = linkOf(order[place + step]);
      if (target) byId(id).href = target.hash;
      else byId(id).removeAttribute("href");
    }
    scrollTo(0, 0);
    byId("view").querySelector("h2").focus({ preventScroll: true });
  }
  function showList() {
    scrollTo(0, scrolled);
    linkOf(open).focus();
  }

  addEventListener("hashchange", route);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && open) byId("back").click();
  });
  route();
}

drawCharts(document);
if (byId("list")) {
  const rows = [...byId("list").tBodies[0].rows];
  setUpViews(rows, setUpList(rows));
}
