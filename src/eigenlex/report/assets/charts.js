// Drawing for every page. Text only ever enters the document as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const readData = (id) => JSON.parse(document.getElementById(id).textContent);
const color = (name) => `var(--${name})`;
const percent = (share) => `${Math.round(100 * share)}%`;
const fixed = (value, digits = 2) => value.toFixed(digits).replace("-", "−");
const plain = (value) => Number(value.toPrecision(4)).toLocaleString("en", { maximumFractionDigits: 12 }).replace("-", "−");

/** Calls `draw` now, and again whenever the width of `box` changes. */
function whenResized(box, draw) {
  let width = box.clientWidth;
  draw();
  new ResizeObserver(() => {
    if (box.clientWidth === width) return;
    width = box.clientWidth;
    requestAnimationFrame(draw);
  }).observe(box);
}

/** Replaces the contents of `box` with an empty drawing of its own width. */
function canvas(box, height, title) {
  const width = box.clientWidth || 320;
  const root = svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": title });
  box.replaceChildren(root);
  return { root, width };
}

function line(points, name, attributes = {}) {
  const d = points.map(([x, y], k) => `${k ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
  return svg("path", { d, "stroke-width": 2, style: { stroke: color(name) }, ...attributes });
}

const dot = ([cx, cy], r, name, attributes = {}) => svg("circle", { cx, cy, r, style: { fill: color(name) }, ...attributes });

const ring = ([cx, cy], name) =>
  svg("circle", { cx, cy, r: 8, fill: "none", "stroke-width": 2, class: "ghost", style: { stroke: color(name) } });

/** Writes a word beside a point, moved inwards if it would leave a drawing of that width. */
function label(root, [x, y], text, width) {
  const node = svg("text", { y, class: "word", "text-anchor": "middle" }, text);
  root.append(node);
  const half = node.getComputedTextLength() / 2 + 2;
  node.setAttribute("x", Math.max(half, Math.min(width - half, x)));
  return node;
}

/** Labels points, each word at the nearest place where it covers no other word or point. */
function labelApart(root, points, texts, width, height) {
  const taken = points.map(([x, y]) => ({ x: x - 4, y: y - 4, width: 8, height: 8 }));
  const overlap = (one, other) =>
    Math.abs(2 * (one.x - other.x) + one.width - other.width) < one.width + other.width &&
    Math.abs(2 * (one.y - other.y) + one.height - other.height) < one.height + other.height - 4;
  points.forEach(([x, y], k) => {
    const node = label(root, [x, y], texts[k], width);
    const box = node.getBBox();
    const side = box.width / 2 + 9;
    const outwards = y > height / 2 ? [[0, 21], [0, -12]] : [[0, -12], [0, 21]];
    const moves = [...outwards, [side, 5], [-side, 5], [side, -11], [-side, -11], [side, 21], [-side, 21]];
    moves.push(...[-26, 35, -42, 51, -58, 67].map((dy) => [0, dy]));
    const [dx, dy] = moves.find(([right, down]) => {
      const moved = { x: box.x + right, y: box.y + down, width: box.width, height: box.height };
      const inside = moved.x >= 0 && moved.x + box.width <= width && moved.y >= 0 && moved.y + box.height <= height;
      return inside && !taken.some((other) => overlap(moved, other)) && taken.push(moved);
    }) ?? moves[0];
    node.setAttribute("transform", `translate(${dx} ${dy})`);
  });
}

/** Lets a drawing's values be read by mouse, touch or arrow keys. A mark is [[x, y], text]. */
function readable(root, marks) {
  if (!marks.length) return;
  const [box, tip] = [root.parentElement, html("output", { class: "tip", "aria-live": "polite" })];
  let [place, marker] = [-1, null];
  const show = (next) => {
    place = Math.max(0, Math.min(marks.length - 1, next));
    const [[x, y], text] = marks[place];
    marker?.remove();
    root.append((marker = ring([x, y], "orange")));
    tip.textContent = text;
    tip.style.left = 0;
    const left = Math.max(0, Math.min(box.clientWidth - tip.offsetWidth, x - tip.offsetWidth / 2));
    Object.assign(tip.style, { left: `${left}px`, top: `${y - tip.offsetHeight - 12}px` });
  };
  const hide = () => {
    marker?.remove();
    tip.replaceChildren();
  };
  const point = ({ clientX, clientY }) => {
    const { left, top } = root.getBoundingClientRect();
    const distances = marks.map(([[x, y]]) => Math.hypot(left + x - clientX, top + y - clientY));
    show(distances.indexOf(Math.min(...distances)));
  };
  fill(box, { tabindex: 0, role: "group" }, [tip]).classList.add("readable");
  box.ariaLabel = `${root.ariaLabel}. The arrow keys read its values.`;
  // Properties, not listeners: a box is drawn into again and again.
  Object.assign(box, {
    onpointerdown: point,
    onpointermove: point,
    onpointerleave: ({ pointerType }) => pointerType === "mouse" && hide(),
    onfocus: () => show(place),
    onblur: hide,
    onkeydown: (event) => {
      const next = { ArrowRight: place + 1, ArrowLeft: place - 1, Home: 0, End: marks.length }[event.key];
      if (event.key === "Escape") hide();
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      show(next);
    },
  });
}

/** Returns a dot on its interval, in a track that runs from `least` to `most`. */
function track([value, low, high], [least, most], attributes = {}, ...marks) {
  const place = (number) => `${(100 * (number - least)) / (most - least || 1)}%`;
  return html("div", { class: "track", ...attributes },
    marks.map((mark) => html("u", { style: { left: place(mark) } })),
    html("i", { style: { left: place(Math.min(low, high)), width: place(least + Math.abs(high - low)) } }),
    html("b", { style: { left: place(value) } }));
}

// A page with methods has a button that copies them, or else selects them.
document.getElementById("methods-copy")?.addEventListener("click", async ({ target }) => {
  const text = document.getElementById("methods-text");
  getSelection().selectAllChildren(text);
  const isCopied = await navigator.clipboard?.writeText(text.innerText).then(() => true, () => false);
  target.textContent = isCopied ? "Copied" : "Selected: now copy it";
});

function evenTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * [1, 2, 5, 10].find((m) => (high - low) / (m * power) <= 5);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

function logTicks(low, high) {
  const multiples = high / low > 2000 ? [1] : high / low > 30 ? [1, 3] : [1, 2, 5];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power++) {
    ticks.push(...multiples.map((m) => m * 10 ** power));
  }
  const inside = ticks.filter((tick) => tick >= low && tick <= high);
  return inside.length > 1 || low === high ? inside : evenTicks(low, high);
}

const logAxis = (low, high, more = {}) => ({ low, high, warp: Math.log, ticks: logTicks(low, high), ...more });
const shareAxis = (ticks = [0, 0.25, 0.5, 0.75, 1]) => ({ low: 0, high: 1, ticks, format: percent });

/**
 * Draws the axes of a chart. An axis is {low, high} with optional warp, ticks, format and title.
 * Returns the drawing, and `at(x, y)`, the place of a value in it.
 */
function chart(box, { height, title, x, y, left = 42 }) {
  const { root, width } = canvas(box, height, title);
  const foot = height - (x.title ? 40 : 22);
  const scale = ({ low, high, warp = Number }, start, end) => (value) =>
    start + (high === low ? 0.5 : (warp(value) - warp(low)) / (warp(high) - warp(low))) * (end - start);
  const across = scale(x, left + 8, width - 14);
  const up = scale(y, foot, 10);
  for (const tick of y.ticks ?? evenTicks(y.low, y.high)) {
    root.append(
      svg("path", { d: `M${left} ${up(tick)}H${width - 6}`, class: "rule" }),
      svg("text", { x: left - 5, y: up(tick) + 4, "text-anchor": "end" }, (y.format ?? plain)(tick)),
    );
  }
  for (const tick of x.ticks ?? evenTicks(x.low, x.high)) {
    root.append(svg("text", { x: across(tick), y: foot + 17, "text-anchor": "middle" }, (x.format ?? plain)(tick)));
  }
  if (x.title) root.append(svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, x.title));
  return { root, width, at: (a, b) => [across(a), up(b)] };
}
