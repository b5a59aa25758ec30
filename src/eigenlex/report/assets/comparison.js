// The page of a study. The address holds the chosen word.

const data = readData("comparison");
const words = data.words.map(([word, value, low, high, p, q, uses, documents], place) =>
  ({ word, value, low, high, p, q, uses, documents, place, differs: place < data.differing }));
const untested = data.untested.map(([word, ...uses]) => ({ word, uses }));
const [search, message, table, more, detail] = ["search", "message", "words", "more", "detail"].map((id) => document.getElementById(id));
const [STEP, isTime, digits] = [100, data.times[0] !== null, data.poles ? 3 : 2];
let limit = STEP;

const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const chance = (value) => (value < 0.0001 ? value.toExponential(1).replace("-", "−") : plain(Number(value.toPrecision(2))));
const size = (value) => fixed(value, Math.abs(value) < 0.01 ? 3 : digits);
const bounded = ([value, low, high]) => `${size(value)} (95% interval ${size(low)} to ${size(high)})`;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[’‘ʼ]/g, "'").trim().replace(/\s+/g, "_");
const bare = (text) => folded(text).replace(/^\p{P}+|\p{P}+$/gu, "") || folded(text);
const everyWord = [...words, ...untested].map((entry) => Object.assign(entry, { key: folded(entry.word) }));
const byWord = new Map(everyWord.map((entry) => [entry.word, entry]));
const byKey = new Map(everyWord.map((entry) => [entry.key, entry]).reverse());
const find = (text) => byWord.get(text.trim()) ?? byWord.get(text.trim().toLowerCase()) ?? byKey.get(folded(text)) ?? byKey.get(bare(text));
const addressed = () => new URLSearchParams(location.hash.slice(1)).get("word");
let shownText = null;

function action(label, act, attributes = {}) {
  return Object.assign(html("button", { type: "button", ...attributes }, label), { onclick: act });
}

const button = (word, attributes) => action(html("bdi", {}, word), () => choose(word), attributes);

function choose(word) {
  location.hash = new URLSearchParams({ word });
  drawDetail(word);
  reveal();
}

function reveal() {
  detail.focus({ preventScroll: true });
  const { top } = detail.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) detail.scrollIntoView();
}

function save(name, type, text) {
  html("a", { download: name, href: URL.createObjectURL(new Blob([text], { type })) }).click();
}

/** Returns the words to list: those that differ, or those that match the search, best first. */
function listed() {
  const query = bare(search.value);
  if (!query) return data.named ? words : words.slice(0, data.differing);
  const rank = (entry) => (entry === find(search.value) ? 0 : entry.key.startsWith(query) ? 1 : 2);
  return words.filter(({ key }) => key.includes(query)).sort((one, other) => rank(one) - rank(other));
}

function explain(count) {
  const colours = "Blue marks a word that differs, and grey one that is not shown to.";
  if (search.value.trim()) return `${counted(count, "tested word")} with these letters. ${count ? colours : ""}`;
  if (data.named) return colours;
  return count ? "The words that differ, with large and sure changes first." : "No word is shown to differ. Any word can still be looked up.";
}

function drawList() {
  const found = listed();
  const shown = found.slice(0, limit);
  const [least, most] = [Math.min(0, ...shown.map(({ low }) => low)), Math.max(0.01, ...shown.map(({ high }) => high))];
  document.getElementById("scale").replaceChildren(html("span", {}, fixed(least)), html("span", {}, fixed(most)));
  table.tBodies[0].replaceChildren(...shown.map(({ word, value, low, high, q, differs }) =>
    html("tr", differs ? {} : { class: "chance" },
      html("th", { scope: "row" }, button(word, { "data-word": word })),
      html("td", {}, size(value)),
      html("td", {}, track([value, low, high], [least, most], { role: "img", title: bounded([value, low, high]) }, 0)),
      html("td", {}, chance(q)))));
  message.textContent = explain(found.length);
  table.hidden = !found.length;
  more.hidden = found.length <= limit;
  markChosen();
}

/** Marks the chosen row, and makes it the list's one stop for the Tab key. */
function markChosen() {
  const nodes = [...table.querySelectorAll("button")];
  const current = nodes.find((node) => shownText !== null && node.dataset.word === find(shownText)?.word);
  for (const node of nodes) Object.assign(node, { ariaCurrent: node === current ? "true" : null, tabIndex: node === (current ?? nodes[0]) ? 0 : -1 });
}

/** Draws a row for each group, with a dot on its interval. */
function drawDots(box, title, points, range) {
  const { root, at } = chart(box, { height: 44 * points.length + 34, title, left: 14, x: range, y: { low: points.length - 0.7, high: -0.6, ticks: [] } });
  root.append(line([at(0, -0.6), at(0, points.length - 0.7)], "grey", { "stroke-width": 1 }));
  points.forEach((point, g) => {
    root.append(svg("text", { x: 4, y: at(0, g)[1] - 10 }, `${data.groups[g]}${point ? "" : ": too few uses"}`));
    if (point) root.append(line([at(point[1], g), at(point[2], g)], "blue", { opacity: 0.35, "stroke-width": 4 }), dot(at(point[0], g), 4, "blue"));
  });
  return { root, place: (g) => at(points[g][0], g) };
}

/** Draws a line in its band, broken at each period without a value. Every period is labelled. */
function drawBand(box, title, points, range) {
  const room = (times) => (box.clientWidth - 100) * Math.min(...times.slice(1).map((time, g) => Math.abs(time - times[g]))) / (Math.max(...times) - Math.min(...times));
  const times = room(data.times) >= 13 ? data.times : [...data.groups.keys()];
  const letters = 6.5 * Math.max(...data.groups.map(({ length }) => length));
  const [first, last, isUpright] = [Math.min(...times), Math.max(...times), room(times) < letters + 6];
  const margin = ((last - first) * (isUpright ? 4 : letters / 2)) / (box.clientWidth - 100);
  const { root, width, at } = chart(box, { height: 190, title, left: 46, x: { low: first - margin, high: last + margin, ticks: [] }, y: range });
  if (isUpright) root.setAttribute("viewBox", `0 0 ${width} ${178 + letters}`);
  points.forEach((point, g) => {
    const [x, next] = [at(times[g], 0)[0], points[g + 1]];
    const place = isUpright ? { transform: `translate(${x + 4} 176) rotate(-90)`, "text-anchor": "end" } : { x, y: 185, "text-anchor": "middle" };
    root.append(svg("text", { ...place, opacity: point ? 1 : 0.5 }, data.groups[g]));
    if (point && next) {
      const corners = [at(times[g], point[1]), at(times[g], point[2]), at(times[g + 1], next[2]), at(times[g + 1], next[1])];
      root.append(svg("polygon", { points: corners.join(" "), opacity: 0.15, style: { fill: color("blue") } }), line([at(times[g], point[0]), at(times[g + 1], next[0])], "blue"));
    }
    if (point) root.append(line([at(times[g], point[1]), at(times[g], point[2])], "blue", { opacity: 0.3 }), dot(at(times[g], point[0]), 4, "blue"));
  });
  return { root, place: (g) => at(times[g], points[g][0]) };
}

/** Adds a figure with its heading, and a button that saves it. */
function addFigure(parent, name, title, points) {
  const [box, known] = [html("div", { class: "figure" }), points.filter(Boolean)];
  const lacking = data.groups.filter((_, g) => !points[g]);
  const sides = data.poles && `Negative is towards ${data.poles[0]}; positive towards ${data.poles[1]}.`;
  const note = [title !== "effect size" && sides, "With 95% intervals.", isTime && lacking.length && `Too few uses: ${lacking.join(", ")}.`].filter(Boolean).join(" ");
  const saving = action("Save as SVG", () => saveFigure(box.querySelector("svg"), name, title));
  fill(parent, {}, [html("h3", {}, html("bdi", {}, title)), box, html("p", { class: "note chips" }, note, saving)]);
  const [low, high] = [Math.min(0, ...known.map((point) => point[1])), Math.max(0, ...known.map((point) => point[2]))];
  whenResized(box, () => {
    if (!box.isConnected) return;
    const { root, place } = (isTime ? drawBand : drawDots)(box, title, points, { low, high: Math.max(high, low + 0.01) });
    readable(root, points.flatMap((point, g) => (point ? [[place(g), `${data.groups[g]}: ${bounded(point)}`]] : [])));
  });
}

/** Saves a drawing with its title and with colours of its own, which the page otherwise lends it. */
function saveFigure(root, name, title) {
  const [copy, { width, height }] = [root.cloneNode(true), root.viewBox.baseVal];
  const style = "text{fill:#333;font:11.5px sans-serif}path{fill:none}.rule{stroke:#e4e1d9}.ghost{display:none}";
  fill(copy, { viewBox: `0 -28 ${width} ${height + 28}` }, [svg("style", {}, style), svg("text", { x: 4, y: -10, "font-weight": "bold" }, title)]);
  const colours = { blue: "#1668b3", grey: "#9aa1ab", orange: "#c8500a" };
  for (const node of copy.querySelectorAll("[style]")) node.style.cssText = node.style.cssText.replace(/var\(--(\w+)\)/g, (_, key) => colours[key]);
  save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}

function links(list) {
  const items = list.map((word) => (byWord.get(word)?.documents ? button(word) : html("bdi", {}, word)));
  return html("dd", { class: "links" }, items.length ? items.map((item, k) => html("span", {}, item, k < items.length - 1 ? ", " : "")) : "–");
}

function group(entry, g) {
  const [like, near] = data.lists[entry.place]?.[g] ?? [];
  const amount = `${counted(entry.uses[g], "use")} in ${counted(entry.documents[g], "document")}`;
  const quotes = (data.quotes[entry.place] ?? []).filter(([name]) => name === data.groups[g]);
  return html("div", { class: "group" },
    html("h3", {}, html("bdi", {}, data.groups[g]), " ", html("span", {}, amount)),
    like?.length ? html("dl", {}, html("dt", {}, "used like"), links(like), html("dt", {}, "found near"), links(near)) : null,
    data.series[entry.place]?.[g] === null ? html("p", { class: "note" }, "Too few uses here for an estimate.") : null,
    quotes.map(([, before, word, after, source]) =>
      html("blockquote", { dir: "auto" }, `… ${before}`, html("mark", {}, word.trimEnd()), word.slice(word.trimEnd().length), `${after} …`, html("cite", {}, source))));
}

function drawTested(entry) {
  const [series, order] = [data.series[entry.place], listed()];
  const what = data.poles ? `${data.contrast}, relative to the average word:` : "Its change beyond the drift is";
  const at = order.indexOf(entry);
  const steps = at < 0 ? [] : [["← Previous", order[at - 1]], ["Next →", order[at + 1]]].filter(([, other]) => other);
  fill(detail, {}, [
    html("p", { id: "verdict" }, html("b", {}, entry.differs ? "Its use differs" : "Its use is not shown to differ"),
      `: p = ${chance(entry.p)}, q = ${chance(entry.q)}. ${what} ${bounded([entry.value, entry.low, entry.high])}.`,
      entry.differs || entry.p > 0.05 ? null : " Among so many tests, that is not enough.",
      entry.differs ? null : " What sets the groups apart below may be chance."),
    html("p", { class: "chips" }, action("Back to the list", backToList), steps.map(([label, other]) => action(label, () => choose(other.word)))),
  ]);
  const since = data.groups[series?.findIndex(Boolean)];
  if (data.poles) addFigure(detail, entry.word, `${entry.word}: position`, series);
  else if (since) addFigure(detail, entry.word, `${entry.word}: change ${isTime ? "since" : "from"} ${since}`, series);
  const quoting = data.quotes.length ? "Passages are held only for the first words that differ." : "For typical passages, make the page with --passages.";
  fill(detail, {}, [
    data.groups.map((_, g) => group(entry, g)),
    series ? null : html("p", { class: "note" }, `The page holds neighbours for ${whole(data.series.length)} words, and this is not one of them.`),
    data.quotes[entry.place] ? null : html("p", { class: "note" }, quoting),
  ]);
}

/** Says whether two words differ by one letter that is changed, added, left out or moved on. */
function isTypo(one, other) {
  let k = 0;
  while (k < one.length && one[k] === other[k]) k++;
  const isSwap = one[k] === other[k + 1] && one[k + 1] === other[k] && one.slice(k + 2) === other.slice(k + 2);
  return isSwap || [[1, 1], [1, 0], [0, 1]].some(([a, b]) => one.slice(k + a) === other.slice(k + b));
}

function drawUntested(text, entry) {
  const key = bare(text);
  const near = everyWord.filter((other) => other !== entry && (isTypo(key, other.key) || other.key.startsWith(key)));
  const counts = entry?.uses.map((uses, g) => `${counted(uses, "use")} in ${data.groups[g]}`).join("; ");
  const reason = data.named ? "It was not among the words that were named, or too rare" : `For a test, ${data.needs}`;
  const verdict = entry ? ["Not tested", `. It has ${counts}. ${reason}.`] : ["Not found", `. The compared text has it fewer than ${data.least} times, or not at all.`];
  fill(detail, {}, [
    html("p", { id: "verdict" }, html("b", {}, verdict[0]), verdict[1]),
    near.length ? html("p", { class: "chips" }, "Spelt like it:", near.slice(0, 8).map(({ word }) => button(word))) : null,
  ]);
}

/** Shows a word, or says why it has no result. By default that is the address's, or the first. */
function drawDetail(text = addressed() ?? (data.differing || data.named ? words[0].word : null)) {
  shownText = text;
  markChosen();
  detail.hidden = text === null;
  if (text === null) return;
  const entry = find(text);
  detail.replaceChildren(html("h2", {}, html("bdi", {}, entry?.word ?? text)));
  if (entry?.documents) drawTested(entry);
  else drawUntested(text, entry);
}

function backToList() {
  (table.querySelector("[aria-current]") ?? search).focus();
}

search.oninput = () => {
  limit = STEP;
  drawList();
  drawDetail(search.value.trim() || undefined);
};
search.onkeydown = ({ key }) => {
  if (key === "Enter" && search.value.trim()) choose(find(search.value)?.word ?? search.value.trim());
};
table.onkeydown = (event) => {
  const row = event.target.closest("tr");
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (next) event.preventDefault();
  next?.querySelector("button").focus();
};
detail.onkeydown = ({ key }) => {
  if (key === "Escape") backToList();
};
more.onclick = () => {
  limit += STEP;
  drawList();
  table.querySelectorAll("button")[limit - STEP].focus();
};
document.getElementById("csv").onclick = () => save("words.csv", "text/csv", `\ufeff${data.csv}`);
addEventListener("hashchange", () => {
  if (addressed() === shownText) return;
  drawDetail();
  if (addressed()) reveal();
});
const cards = data.overview.map(() => document.getElementById("overview").appendChild(html("div", { class: "card" })));
data.overview.forEach(([title, points], k) => addFigure(cards[k], title, title, points));
drawList();
drawDetail();
if (addressed()) reveal();
