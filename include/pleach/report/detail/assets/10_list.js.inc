R"js(
// A list that draws only the rows in view, so its length costs nothing.

class List {
  static rowHeight = 27;
  items = [];
  current = null;

  /** `draw(item)` makes a row; `chosen(item)` and `key(name, item)` hear from the user. */
  constructor({id, role, label, draw, chosen, key}) {
    Object.assign(this, {id, draw, chosen, key});
    this.sheet = html("div", {role: "none"});
    this.element = html("div", {class: "list", id, role, tabindex: 0, "aria-label": label,
      scroll: () => this.paint(), keydown: (event) => this.pressed(event)}, this.sheet);
    new ResizeObserver(() => this.reveal()).observe(this.element);
  }

  setItems(items) {
    this.items = items;
    this.sheet.style.height = items.length * List.rowHeight + "px";
    this.paint();
  }

  select(item) {
    if (item === undefined) return;
    this.current = item;
    this.reveal();
    this.chosen(item);
  }

  reveal() {
    const view = this.element;
    const top = this.items.indexOf(this.current) * List.rowHeight;
    if (top >= 0 && view.clientHeight > 0) {
      view.scrollTop = Math.max(Math.min(view.scrollTop, top), top + List.rowHeight - view.clientHeight);
    }
    this.paint();
  }

  paint() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / List.rowHeight) - 10);
    const rows = this.items.slice(first, first + 45).map((item, k) => {
      const selected = item === this.current;
      const row = fill(this.draw(item), {"aria-selected": String(selected),
        id: selected && this.id + "-current", click: () => this.select(item)}, []);
      row.style.top = (first + k) * List.rowHeight + "px";
      return row;
    });
    show(this.sheet, rows);
    this.element.setAttribute("aria-activedescendant", this.id + "-current");
  }

  pressed(event) {
    const all = this.items.length;
    const move = {ArrowDown: 1, ArrowUp: -1, PageDown: 18, PageUp: -18, End: all, Home: -all}[event.key];
    if (move !== undefined) {
      this.select(this.items[Math.max(0, Math.min(all - 1, this.items.indexOf(this.current) + move))]);
    } else if (!this.key?.(event.key, this.current)) {
      return;
    }
    event.preventDefault();
  }
}

/** A search box and a menu of statuses. `changed` gets a test of (status, text), or null for all. */
function filters(label, statuses, changed) {
  let status = 0;
  const count = html("span", {class: "soft", role: "status"});
  const update = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    const test = (own, text) => (status === 0 || own === statuses[status - 1]) &&
      words.every((word) => text.toLowerCase().includes(word));
    const found = changed(status > 0 || words.length > 0 ? test : null);
    show(count, found != null && `${found} found`);
  };
  const box = html("input", {type: "search", placeholder: label, "aria-label": label, input: update});
  const menu = choice("Show", ["all", ...statuses], (index) => { status = index; update(); });
  const clear = () => {
    box.value = "";
    menu.lastChild.selectedIndex = status = 0;
    update();
  };
  return {element: html("div", {class: "controls"}, box, menu, count), clear};
}
)js"
