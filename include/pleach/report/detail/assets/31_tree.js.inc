R"js(
// The tree as an outline. The way to the best state is its spine, and other branches are set in.

/** Each node's `children`, `depth`, `holder` (the row that folds it away), and the order of rows. */
function outline({nodes, best}) {
  const rows = nodes.map((_, id) => ({id, children: [], depth: 0, holder: null, held: 0}));
  nodes.forEach((node, id) => id > 0 && rows[node.parent].children.push(id));
  for (let id = best; id !== 0; id = nodes[id].parent) rows[id].toBest = true;
  const leads = (id) => nodes[id].status === "kept" || rows[id].children.length > 0;
  const order = [];
  for (const stack = [0]; stack.length > 0;) {
    const row = rows[stack.pop()];
    order.push(row);
    const heir = row.children.find((id) => rows[id].toBest) ?? row.children.findLast(leads);
    if (heir !== undefined) {
      stack.push(heir);
      Object.assign(rows[heir], {depth: row.depth, holder: row.holder});
    }
    for (const id of row.children.filter((other) => other !== heir).reverse()) {
      stack.push(id);
      Object.assign(rows[id], {depth: row.depth + 1, holder: row});
      ++row.held;
    }
  }
  return {rows, order};
}

function treeExplorer(campaign) {
  const {nodes} = campaign;
  const {rows, order} = outline(campaign);
  const shortSpine = rows.filter((row) => !row.holder).length < 8;
  for (const row of rows) row.open = shortSpine;
  let wanted = null;

  const refresh = () => {
    for (const row of order) {
      const node = nodes[row.id];
      row.shown = wanted
        ? wanted(node.status, `#${row.id} ${node.change} ${node.kind ?? ""} ${spaced(node.cause)} ${node.finding}`)
        : !row.holder || (row.holder.open && row.holder.shown);
    }
    list.setItems(order.filter((row) => row.shown));
    return wanted && list.items.length;
  };
  const fold = (row, open) => {
    row.open = open;
    refresh();
    return true;
  };
  const draw = (row) => {
    const node = nodes[row.id];
    const folds = row.held > 0 && !wanted;
    const indent = wanted ? 0 : Math.min(row.depth, 8);
    return html("div", {class: row.id === campaign.best ? "row best" : "row", role: "treeitem",
        "data-node": row.id, "aria-level": indent + 1, "aria-expanded": folds && String(row.open),
        style: `padding-left: ${4 + 20 * indent}px`},
      html("span", {class: "fold", click: () => folds && fold(row, !row.open)}, folds && (row.open ? "▾" : "▸")),
      mark(node.status), html("span", {class: "number"}, row.id),
      html("span", {class: "label"}, node.change),
      html("span", {class: "soft"}, row.id === campaign.best && "★ best ",
        node.status !== "kept" ? spaced(node.cause === "none" ? node.status : node.cause) :
          folds && !row.open && `+${row.held}`),
      node.speedup && html("span", {}, factor(node.speedup.value)));
  };

  const detail = html("div", {class: "detail", id: "trial", tabindex: 0, role: "region", "aria-label": "The trial"});
  const list = new List({id: "trials", role: "tree", label: "Trials", draw,
    chosen: (row) => { show(detail, nodeDetail(campaign, row.id)).scrollTop = 0; },
    key: (name, row) => {
      if (name === "ArrowLeft" && !(row.open && row.held) && row.holder) list.select(row.holder);
      return (name === "ArrowRight" || name === "ArrowLeft") && fold(list.current, name === "ArrowRight");
    }});
  const search = filters("Find a change or a reason", Object.keys(marks), (test) => {
    wanted = test;
    return refresh();
  });
  const foldAll = (open) => () => {
    for (const row of rows) row.open = open;
    search.clear();
  };
  search.element.append(html("button", {click: foldAll(true)}, "Unfold all"),
    html("button", {click: foldAll(false)}, "Fold all"));

  const visit = (id) => {
    for (let row = rows[id].holder; row; row = row.holder) row.open = true;
    search.clear();
    list.select(rows[id]);
  };
  // The address names a trial, so that a link to one can be passed on.
  const follow = () => {
    const id = Number(/^#node-(\d+)$/.exec(location.hash)?.[1]);
    if (!rows[id]) return;
    visit(id);
    document.getElementById("tree").scrollIntoView({block: "nearest"});
  };
  addEventListener("hashchange", follow);
  addEventListener("load", follow);
  document.addEventListener("click", (event) => event.target.hash === location.hash && follow());
  visit(campaign.best);

  return [remark("● kept, ○ reverted, ✕ crashed. Each speed-up is over the trial's parent. +3 counts folded rows."),
    search.element, html("div", {class: "explorer"}, list.element, detail)];
}
)js"
