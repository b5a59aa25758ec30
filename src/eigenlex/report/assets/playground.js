// Draws the states that the library computed. No part of the theory is worked out here.

const data = readData("playground-data");
const part = (name) => document.getElementById(`playground-${name}`);
const sliders = { spread: data.strengths, noise: data.noises, dim: data.dims };
const TARGET_COLORS = { ratio: "orange", pmi: "blue" };
const EDGE_COLORS = { 4: "blue", 2: "green", 1: "grey" };
const HEIGHT = 250;
const CLEAR_GAIN = 0.04;
const chosenTarget = () => document.querySelector("#playground input:checked").value;
const rankAxis = (title) => logAxis(1, 64, { ticks: [1, 2, 4, 8, 16, 32, 64], title });
const bandColor = (order) => (order < 0 ? "grey" : (["ink", "blue", "orange"][order] ?? "pink"));

function drawBands({ eigenvalues, bands }, dim) {
  const low = Math.min(...eigenvalues) < 0 ? -200 : 0;
  const ticks = low ? [-100, -10, 0, 10, 100] : [0, 1, 3, 10, 30, 100];
  const y = { low, high: 200, warp: Math.asinh, ticks };
  const { root, at } = chart(part("bands"), { height: HEIGHT, title: "Eigenvalues by rank", x: rankAxis("rank"), y });
  const [[left, top], [right, foot]] = [at(1, y.high), at(dim, low)];
  const kept = { x: left - 8, y: top, width: right - left + 12, height: foot - top };
  root.prepend(svg("rect", { ...kept, style: { fill: color("wash") } }));
  const marks = eigenvalues.map((value, k) => [at(k + 1, value), `λ${k + 1} = ${plain(value)}`]);
  root.append(...marks.map(([point], k) => dot(point, k < 12 ? 3.5 : 2.5, bandColor(bands[k]))));
  readable(root, marks);
}

function drawCube(places, alike) {
  const { root, width } = canvas(part("cube"), HEIGHT, "Eight word vectors and the analogy among them");
  const corners = data.corners.map((_, k) => places.slice(2 * k, 2 * k + 2));
  const [man, king, woman, queen] = [0, 2, 4, 6];
  const guess = [0, 1].map((axis) => corners[king][axis] - corners[man][axis] + corners[woman][axis]);
  const reach = Math.max(100, ...guess.map(Math.abs));
  const at = ([x, y]) => [width / 2 + (x / reach) * Math.min(width / 2 - 30, 125), HEIGHT / 2 - (y / reach) * 98];
  const points = corners.map(at);
  for (const [bit, name] of Object.entries(EDGE_COLORS)) {
    points.forEach((point, k) => k & bit || root.append(line([point, points[k | bit]], name)));
  }
  root.append(line([at(guess), points[queen]], "orange", { "stroke-dasharray": "2 4" }));
  root.append(...points.map((point) => dot(point, 4, "ink")), ring(at(guess), "orange"));
  // Where words coincide, the analogy's own are named first and the rest are counted, drawn or not.
  const named = [];
  for (const k of [queen, king, woman, man, 7, 3, 5, 1]) {
    const [x, y] = points[k];
    const near = named.find((other) => Math.hypot(other.x - x, other.y - y) < 4);
    if (near) near.count++;
    else named.push({ x, y, word: data.corners[k], count: 1 });
  }
  const names = named.map(({ word, count }) => (count * alike > 1 ? `${word} +${Math.max(count, alike) - 1}` : word));
  labelApart(root, named.map(({ x, y }) => [x, y]), names, width, HEIGHT);
}

function drawCurves(target, spread, noise, place) {
  const axes = { height: HEIGHT, title: "Accuracy against K", x: rankAxis("dimensions K"), y: shareAxis() };
  const { root, at } = chart(part("curve"), axes);
  const curve = (name) => data.states[name][spread][noise].accuracy.map((share, k) => at(data.dims[k], share));
  for (const [name, ink] of Object.entries(TARGET_COLORS)) {
    root.append(line(curve(name), ink, name === target ? { "stroke-width": 2.5 } : { opacity: 0.3 }));
  }
  root.append(dot(curve(target)[place], 5.5, TARGET_COLORS[target]));
  const { accuracy } = data.states[target][spread][noise];
  readable(root, curve(target).map((point, k) => [point, `${fixed(100 * accuracy[k], 1)}% at K = ${data.dims[k]}`]));
}

/** Says why a score is what it is, where too few dimensions make it surprising. */
function reason(target, spread, noise, place) {
  const [quiet, noisy] = [0, noise].map((level) => data.states[target][spread][level]);
  const alike = quiet.alike[place];
  if (alike === 1) return "";
  const tie = `K = ${data.dims[place]} leaves attributes out, so ${alike} words share each vector and tie for the answer.`;
  if (noisy.accuracy[place] < quiet.accuracy[place] + CLEAR_GAIN) return noise ? "" : tie;
  return (
    `Noise helps here. Without it, ${tie} Noise mixes a little of every attribute into the dimensions that are kept, ` +
    "the more so the more alike their strengths are. That parts the tied words, and parallelograms survive the mixing."
  );
}

function draw() {
  const target = chosenTarget();
  const [spread, noise, place] = Object.keys(sliders).map((name) => part(name).valueAsNumber);
  const state = data.states[target][spread][noise];
  const strengths = data.strengths[spread];
  const values = {
    spread: `${fixed(strengths.at(-1))}–${fixed(strengths[0])}`,
    noise: `σ = ${data.noises[noise]}`,
    dim: `K = ${data.dims[place]}`,
  };
  for (const [name, text] of Object.entries(values)) {
    part(`${name}-value`).textContent = text;
    part(name).setAttribute("aria-valuetext", text);
  }
  part("accuracy").textContent = `${fixed(100 * state.accuracy[place], 1)}%`;
  part("reason").textContent = reason(target, spread, noise, place);
  drawBands(state, data.dims[place]);
  drawCube(state.cubes[place], state.alike[place]);
  drawCurves(target, spread, noise, place);
}

/** Sets the controls; one that the state lacks, or has wrong, goes back to how it began. */
function setControls({ target, ...places }) {
  const radios = [...document.querySelectorAll("#playground [type=radio]")];
  (radios.find(({ value }) => value === target) ?? radios[0]).checked = true;
  for (const name of Object.keys(sliders)) {
    part(name).value = /^\d+$/.test(places[name]) ? places[name] : part(name).defaultValue;
  }
  draw();
}

function remember() {
  const places = Object.keys(sliders).map((name) => [name, part(name).value]);
  writeAddress({ target: chosenTarget(), ...Object.fromEntries(places) }, { isStep: false });
}

for (const [name, steps] of Object.entries(sliders)) part(name).max = steps.length - 1;
for (const lesson of document.querySelectorAll("#playground .lessons button")) {
  lesson.addEventListener("click", () => {
    const [target, spread, noise, dim] = lesson.dataset.state.split(" ");
    setControls({ target, spread, noise, dim: data.dims.indexOf(Number(dim)) });
    remember();
  });
}
document.getElementById("playground").addEventListener("input", draw);
document.getElementById("playground").addEventListener("change", remember);
// A browser may restore the controls after this script has run, and tell nobody.
for (const name of ["pageshow", "popstate"]) addEventListener(name, () => setControls(readAddress()));
whenResized(part("curve"), draw);
