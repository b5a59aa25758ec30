// The explorer: one box for a word, an analogy or a sum, with a ranked list and a drawing.

const carried = readData("explorer-data");
const lexicon = new Lexicon(carried);
const space = new Space(carried, lexicon.folded);
const piece = (name) => document.getElementById(`explorer-${name}`);
const spelt = (id) => html("bdi", {}, space.words[id]);
const FORMS = "Type one word, three for an analogy (A is to B as C is to what?), or a sum such as B − A + C.";
let redraw = () => {};

/** Shows a query, with `answer` picked out among its matches. Returns whether it has any. */
function explore({ q = piece("query").defaultValue, answer }) {
  if (piece("query").value !== q) piece("query").value = q;
  piece("result").hidden = true;
  piece("message").replaceChildren();
  const text = q.trim();
  const query = text && parse(text, lexicon);
  const unknown = query ? wordsOf(query).find((word) => lexicon.find(word) < 0) : undefined;
  if (!query) {
    piece("message").append(html("p", {}, FORMS), ...offers(text, text));
  } else if (unknown !== undefined) {
    refuse(unknown, text);
  } else {
    const ids = (words) => words.map((word) => lexicon.find(word));
    const chosen = ids([answer, query.answer].filter(Boolean)).find((id) => id >= 0);
    showMatches({ plus: ids(query.plus), minus: ids(query.minus) }, chosen);
  }
  return !piece("result").hidden;
}

function refuse(word, text) {
  const parts = word.split("-");
  const hint = parts.length > 1 && parts.every((part) => lexicon.find(part) >= 0) ? " A minus needs a blank before it." : "";
  const size = space.words.length.toLocaleString("en");
  piece("message").append(
    html("p", {}, "“", html("bdi", {}, word), `” is not among this page's ${size} words.${hint}`),
    ...offers(word, text),
  );
}

/** Returns buttons that each mend one word of a text: with a word spelt like it, or with a part of it. */
function offers(word, text) {
  const whole = new RegExp(`(?<![\\p{L}\\p{N}])${literally(word)}(?![\\p{L}\\p{N}])`, "u");
  const parts = word.split(/[\s:,?-]+/).filter((part) => lexicon.find(part) >= 0);
  const buttons = [...new Set([...lexicon.suggest(word), ...parts])].map((known) =>
    html("button", { type: "button", "data-query": text.replace(whole, () => known) }, html("bdi", {}, known)));
  return buttons.length ? [html("div", { class: "chips" }, "Did you mean", buttons)] : [];
}

function showMatches(query, chosen) {
  const matches = space.search(query, chosen);
  if (!matches.length) return piece("message").append("These words cancel, or leave no other to answer with.");
  piece("result").hidden = false;
  const picked = matches.find(({ id }) => id === chosen);
  piece("rank").replaceChildren(...(chosen === undefined ? [] : [spelt(chosen), standing(picked)]));
  let draw;
  if (isAnalogy(query)) {
    const ids = [...query.minus, ...query.plus, (picked ?? matches[0]).id];
    const [a, b, c, d] = ids.map(spelt);
    piece("title").replaceChildren(a, " is to ", b, " as ", c, " is to ", html("em", {}, d));
    list(matches, (id) => ({ "data-answer": space.words[id], ...(id === ids[3] && { "aria-current": true }) }));
    draw = (box) => drawParallelogram(box, ids);
  } else {
    const [added, taken] = [query.plus, query.minus].map((ids) => ids.map((id) => space.words[id]));
    const name = [added.join(" + "), ...taken].join(" − ").trim();
    piece("title").replaceChildren("Nearest to ", html("bdi", {}, name));
    list(matches, (id) => ({ "data-query": space.words[id] }));
    draw = (box) => drawNeighborhood(box, name, space.direction(query), matches);
  }
  redraw = () => (piece("caption").textContent = draw(piece("plot")));
  redraw();
}

function standing(match) {
  if (!match) return " is in the question, so it cannot be the answer.";
  return match.rank === 1 ? " comes first." : ` is not the best answer: it has rank ${match.rank.toLocaleString("en")}.`;
}

/** Fills the table of matches, each a dot on its interval. `action` gives a word's button its attributes. */
function list(matches, action) {
  const ranked = "stability" in matches[0];
  const bounded = "low" in matches[0];
  const ends = matches.flatMap(({ score, low = 0, high = score }) => [low, high]);
  const range = [Math.min(...ends), Math.max(...ends)];
  const rows = matches.map(({ id, score, low = 0, high = score, stability }) =>
    html("tr", {},
      html("th", { scope: "row" }, html("button", { type: "button", ...action(id) }, spelt(id))),
      html("td", { class: "bar" }, track([score, low, high], range)),
      html("td", { class: "score" }, fixed(score)),
      bounded ? html("td", { class: "interval" }, `${fixed(low)} to ${fixed(high)}`) : null,
      ranked ? html("td", { class: stability < 0.5 ? "stability shaky" : "stability" }, percent(stability)) : null));
  const heads = ["word", "", "cosine", bounded && "95% interval", ranked && "top ten"].filter((name) => name !== false);
  const head = html("tr", {}, heads.map((name) => html("th", { scope: "col", class: name ? "" : "bar" }, name)));
  piece("matches").classList.toggle("bounded", bounded);
  piece("matches").replaceChildren(html("thead", {}, head), html("tbody", {}, rows));
}

whenResized(piece("plot"), () => piece("result").hidden || redraw());
