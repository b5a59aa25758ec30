// What the reader does, and the steps of history that it makes. The state is {q, answer, section}.

const PAUSE_MS = 1500;
let state = {};
/** While a query is being typed: when it last changed, and whether it then had an answer. */
let draft = null;
/** The control by which the reader left each address, to which Back returns the keyboard. */
const exits = new Map();

/** Moves the view and the keyboard to a section, or to the explorer's result. */
function jump(name) {
  const section = document.getElementById(name);
  if (!section) return;
  section.scrollIntoView();
  const shown = name === "explorer" && !state.section && !piece("result").hidden;
  (shown ? piece("title") : section.querySelector("h2"))?.focus({ preventScroll: true });
}

function go(next, { isStep = true } = {}) {
  [state, draft] = [next, null];
  writeAddress(state, { isStep });
  return explore(state);
}

function recall() {
  const bare = location.hash.slice(1);
  const { q, answer, section } = document.getElementById(bare) ? { section: bare } : readAddress();
  [state, draft] = [{ q, answer, section }, null];
  explore(state);
  // On a step that was seen before, the browser puts the view back where it was left.
  if (section && !history.state?.seen) {
    jump(section);
    writeAddress(state, { isStep: false });
  }
}

/** Says whether one text is the other with a run of letters put in, anywhere. */
function isEdit(...texts) {
  const [short, long] = texts.sort((one, other) => one.length - other.length);
  let same = 0;
  while (same < short.length && short[same] === long[same]) same++;
  return long.endsWith(short.slice(same));
}

// Typing one query is one step. A query that had its answer is kept, once left alone or typed over.
piece("query").addEventListener("input", ({ target: { value }, timeStamp }) => {
  const goesOn = draft && timeStamp - draft.time < PAUSE_MS && isEdit(value, state.q);
  const isStep = !draft || (draft.answered && !goesOn);
  draft = { answered: go({ q: value }, { isStep }), time: timeStamp };
});
piece("query").addEventListener("change", () => (draft = null));

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-word], [data-query], [data-answer], a[href^='#']");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  exits.set(location.hash, control);
  const { word, query = word, answer } = control.dataset;
  if (answer !== undefined) {
    go({ q: piece("query").value, answer });
    piece("matches").querySelector("[aria-current]")?.focus();
  } else if (query !== undefined) {
    const isOutside = !control.closest("#explorer");
    go({ q: query });
    if (isOutside) jump("explorer");
    else if (!control.isConnected || !control.offsetParent) piece(piece("result").hidden ? "query" : "title").focus();
  } else {
    go({ ...state, section: control.hash.slice(1) });
    jump(state.section);
  }
});

addEventListener("popstate", () => {
  recall();
  exits.get(location.hash)?.focus({ preventScroll: true });
});
recall();
