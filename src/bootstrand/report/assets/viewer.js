// The tree viewer. The canvas is only as tall as its window and is redrawn on each scroll, so the
// size of the tree hardly matters. It builds on the small functions at the top of tables.js.
// Nodes 0 to taxa.length - 1 are the taxa from top to bottom, and each node precedes its parent.

const TALLEST_WINDOW = 640;
const PADDING = 14;
const ROW = { named: 10, comfortable: 18, widest: 28 }; // Pixels from one taxon to the next.
const font = (size) => `${size}px system-ui, sans-serif`;

// Where the nodes lie once branches with less than `least` percent are collapsed.
// `anchor` is the nearest ancestor that remains; x runs from 0 to 1 and y counts rows.
function layOut({ taxa, parent, length }, support, least, toScale) {
  const root = parent.length - 1;
  const collapsed = support.map((percent, node) => node < root && Math.round(percent) < least);
  const anchor = new Int32Array(root + 1);
  const x = new Float64Array(root + 1);
  for (let node = root - 1; node >= 0; node--) {
    anchor[node] = collapsed[parent[node]] ? anchor[parent[node]] : parent[node];
    x[node] = x[parent[node]] + length[node];
  }
  const y = Float64Array.from(parent, (_, node) => node);
  const top = new Float64Array(root + 1).fill(Infinity);
  const bottom = new Float64Array(root + 1).fill(-Infinity);
  const height = new Int32Array(root + 1);
  for (let node = 0; node <= root; node++) {
    if (collapsed[node]) continue;
    if (node >= taxa.length) y[node] = (top[node] + bottom[node]) / 2;
    if (node === root) break;
    const above = anchor[node];
    top[above] = Math.min(top[above], y[node]);
    bottom[above] = Math.max(bottom[above], y[node]);
    height[above] = Math.max(height[above], height[node] + 1);
  }
  const depths = toScale ? x : Float64Array.from(height, (steps) => height[root] - steps);
  const span = depths.reduce((most, depth) => Math.max(most, depth));
  const shown = parent.map((_, node) => node).filter((node) => !collapsed[node]);
  return { shown, anchor, x: depths.map((depth) => depth / span), y, top, bottom, span };
}

class TreeViewer {
  constructor(section) {
    this.section = section;
    this.tree = dataOf(section);
    this.tree.length = parseNumbers(this.tree.length).map((l) => (l > 0 && l < Infinity ? l : 0));
    this.window = section.querySelector(".window");
    this.canvas = section.querySelector("canvas");
    this.pen = this.canvas.getContext("2d");
    this.found = [];
    this.current = 0;

    const { taxa, length } = this.tree;
    this.height = Math.min(TALLEST_WINDOW, taxa.length * ROW.widest + 2 * PADDING);
    this.window.style.height = `${this.height}px`;
    this.wholeTreeRow = (this.height - 2 * PADDING) / taxa.length;
    this.pen.font = font(13);
    this.nameWidths = taxa.map((name) => this.pen.measureText(name).width);
    if (!length.slice(0, -1).some(Boolean))
      Object.assign(control(section, "lengths"), { checked: false, disabled: true });

    this.listen();
    this.arrange();
    this.zoom(taxa.length <= 100 ? ROW.comfortable : 0, 0);
  }

  listen() {
    const named = (name) => control(this.section, name);
    named("in").onclick = () => this.zoom(this.row * 2);
    named("out").onclick = () => this.zoom(this.row / 2);
    named("fit").onclick = () => this.zoom(0);
    named("search").oninput = () => this.search(named("search").value);
    named("search").onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter") this.visit(this.current + (shiftKey ? -1 : 1));
    };
    for (const name of ["measure", "collapse", "lengths"])
      named(name).oninput = () => {
        this.arrange();
        this.draw();
      };
    this.canvas.onclick = ({ offsetY }) => this.row < ROW.named && this.zoom(ROW.comfortable, offsetY);
    this.canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(this.row * 2 ** (-Math.sign(event.deltaY) / 3), event.offsetY);
    };
    this.window.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.window);
  }

  arrange() {
    const named = (name) => control(this.section, name);
    this.support = parseNumbers(this.tree.supports[named("measure").value]);
    this.toScale = named("lengths").checked;
    this.layout = layOut(this.tree, this.support, Number(named("collapse").value), this.toScale);
  }

  // Sets the height of a row. What lies `pivot` pixels down the window stays there.
  zoom(row, pivot = this.height / 2) {
    const rowsAbove = (this.window.scrollTop + pivot - PADDING) / this.row;
    this.row = Math.min(Math.max(row, this.wholeTreeRow), ROW.widest);
    this.canvas.parentNode.style.height = `${Math.round(this.row * this.tree.taxa.length) + 2 * PADDING}px`;
    this.window.scrollTop = rowsAbove * this.row + PADDING - pivot || 0;
    control(this.section, "in").disabled = this.row >= ROW.widest;
    for (const name of ["out", "fit"]) control(this.section, name).disabled = this.row <= this.wholeTreeRow;
    this.draw();
  }

  // A taxon whose whole name is typed is visited first.
  search(text) {
    this.query = searchable(text.trim());
    const names = this.tree.taxa.map(searchable);
    this.found = this.query ? names.flatMap((name, i) => (name.includes(this.query) ? [i] : [])) : [];
    this.visit(Math.max(0, this.found.indexOf(names.indexOf(this.query))));
  }

  visit(match) {
    if (this.found.length) {
      this.current = (match + this.found.length) % this.found.length;
      if (this.row < ROW.named) this.zoom(ROW.comfortable);
      this.window.scrollTop = (this.found[this.current] + 0.5) * this.row + PADDING - this.height / 2;
    }
    this.draw();
  }

  draw() {
    const { canvas, pen, layout, height } = this;
    const width = this.window.clientWidth;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    canvas.style.cursor = this.row < ROW.named ? "zoom-in" : "";
    pen.scale(devicePixelRatio, devicePixelRatio);

    const span = this.treeWidth(width - 3 * PADDING);
    const scrolled = this.window.scrollTop;
    const view = {
      x: (node) => 2 * PADDING + layout.x[node] * span,
      y: (row) => PADDING + (row + 0.5) * this.row - scrolled,
    };
    const inView = layout.shown.filter((node) => Math.abs(view.y(layout.y[node]) - height / 2) < height / 2 + ROW.widest);
    this.drawFound(view, width);
    this.drawBranches(view, inView);
    if (this.row >= ROW.named) this.drawLabels(view, inView);
    this.drawScale(span);
    this.section.querySelector("output").value = this.status();
  }

  // As wide as the names allow, but no name may take more than half the room.
  treeWidth(room) {
    if (this.row < ROW.named) return room;
    const allowed = (width, taxon) => (room - Math.min(width, room / 2)) / this.layout.x[taxon];
    return this.nameWidths.reduce((least, width, taxon) => Math.min(least, allowed(width, taxon)), room);
  }

  drawFound(view, width) {
    const thickness = Math.max(this.row, 2);
    this.found.forEach((taxon, match) => {
      this.pen.fillStyle = this.tree.colours.found + (match === this.current ? "" : "66");
      this.pen.fillRect(0, view.y(taxon) - thickness / 2, width, thickness);
    });
  }

  drawBranches(view, inView) {
    const { layout, support } = this;
    const { taxa, bands, colours } = this.tree;
    const thin = Math.min(1, Math.max(this.row / 2, 0.3));
    const clipped = (row) => Math.min(Math.max(view.y(row), -1), this.height + 1);
    for (const node of layout.shown.slice(taxa.length)) {
      const [x, top, bottom] = [view.x(node), clipped(layout.top[node]), clipped(layout.bottom[node])];
      if (top < bottom) this.line(colours.branch, Math.max(thin, 0.5), x, top, x, bottom);
    }
    // In the order of the nodes: colour by colour, the last would hide the rest in a crowded tree.
    for (const node of inView.filter((node) => node < support.length - 1)) {
      const colour = bands.find(([least]) => Math.round(support[node]) >= least)?.[1];
      const [from, y] = [view.x(layout.anchor[node]), view.y(layout.y[node])];
      this.line(colour ?? colours.branch, colour ? 2.5 * thin : thin, from, y, view.x(node), y);
    }
  }

  // One long path would be far slower to paint than many short ones.
  line(colour, width, x0, y0, x1, y1) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.beginPath();
    this.pen.moveTo(x0, y0);
    this.pen.lineTo(x1, y1);
    this.pen.stroke();
  }

  drawLabels(view, inView) {
    const { pen, layout, support } = this;
    const size = Math.min(13, this.row);
    Object.assign(pen, { fillStyle: this.tree.colours.text, strokeStyle: "white", lineWidth: 3, lineJoin: "round" });
    for (const node of inView) {
      const [x, y] = [view.x(node), view.y(layout.y[node])];
      if (node < this.tree.taxa.length) {
        Object.assign(pen, { font: font(size), textAlign: "left" });
        pen.fillText(this.tree.taxa[node], x + 5, y + size / 3);
      } else if (!Number.isNaN(support[node])) {
        Object.assign(pen, { font: font(size - 2), textAlign: "right" });
        const below = layout.y[node] > layout.y[layout.anchor[node]];
        const label = [Math.round(support[node]), x - 3, below ? y + size - 1 : y - 4];
        pen.strokeText(...label);
        pen.fillText(...label);
      }
    }
  }

  drawScale(span) {
    const bar = this.section.querySelector(".scale");
    bar.hidden = !this.toScale;
    const length = Number((this.layout.span / 8).toPrecision(1));
    bar.textContent = length;
    bar.style.width = `${(length / this.layout.span) * span}px`;
  }

  status() {
    const { taxa, parent } = this.tree;
    const collapsed = parent.length - this.layout.shown.length;
    const parts = [`${count(taxa.length)} taxa`];
    if (collapsed) parts.push(`${count(collapsed)} ${collapsed > 1 ? "branches" : "branch"} collapsed`);
    if (this.found.length) {
      const next = this.found.length > 1 ? " (Enter for the next)" : "";
      parts.push(`match ${count(this.current + 1)} of ${count(this.found.length)}: ${taxa[this.found[this.current]]}${next}`);
    } else if (this.query) parts.push("no name matches");
    if (this.row < ROW.named) parts.push("click the tree to read names");
    return parts.join(" · ");
  }
}

new TreeViewer(document.getElementById("viewer"));
