// Finds a typed word among the page's, as `Vocabulary` does. A test holds the two together.

const SUGGESTIONS = 3;
const LEAST_LIKENESS = 0.7;
const INVISIBLE = /[\u00ad\u061c\u180e\u200e\u200f\u202a-\u202e\u2060-\u206f\ufe0e\ufe0f\ufeff]/g;

const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Returns what all spellings of a word have in common. A blank stands for a phrase's underscore. */
function fold(word, language) {
  const plain = word.replace(INVISIBLE, "").normalize("NFKC");
  return (["tr", "az"].includes(language) ? plain.replaceAll("I", "ı") : plain)
    .toLowerCase()
    .replaceAll("i\u0307", "i")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/(?<=\p{sc=Hebrew})"(?=\p{sc=Hebrew})/gu, "״")
    .replaceAll("\u2010", "-")
    .replace(/\s+/g, "_")
    .normalize("NFC");
}

/** Counts the letters that two words share in order, longest run first, as Python's difflib does. */
function sharedLetters(one, other) {
  let [from, to, size] = [0, 0, 0];
  for (let i = 0; i < one.length; i++) {
    for (let j = 0; j < other.length; j++) {
      let run = 0;
      while (i + run < one.length && one[i + run] === other[j + run]) run++;
      if (run > size) [from, to, size] = [i, j, run];
    }
  }
  if (!size) return 0;
  const before = sharedLetters(one.slice(0, from), other.slice(0, to));
  return before + size + sharedLetters(one.slice(from + size), other.slice(to + size));
}

/** Returns the words that hold this one beside a prefix or a tag: /c/en/queen, queen_NOUN. */
function storedForms(typed, words) {
  const parts = typed.match(/[^\s_-]+/g);
  if (!parts) return [];
  const form = new RegExp(`(?:^[ġ▁]?|(?<=[_/|:#@ -]))${parts.map(literally).join("[ _-]")}(?![^_/|:#%<.@ -])`, "u");
  const pieces = (word) => word.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;
  return words.filter((known) => form.test(known.toLowerCase())).sort((one, other) => pieces(one) - pieces(other));
}

function speltAlike(typed, words) {
  const likeness = (known) =>
    Math.abs(known.length - typed.length) > 2 ? 0 : (2 * sharedLetters(known, typed)) / (known.length + typed.length);
  return words
    .map((known) => ({ known, share: likeness([...known]) }))
    .filter(({ share }) => share >= LEAST_LIKENESS)
    .sort((one, other) => other.share - one.share || (one.known < other.known ? 1 : -1))
    .map(({ known }) => known);
}

class Lexicon {
  constructor({ words, language, phrases }) {
    Object.assign(this, { words, language, phrases });
    this.folded = words.map((word) => fold(word, language));
    const firstIds = (spellings) => new Map(spellings.map((spelling, id) => [spelling, id]).reverse());
    [this.ids, this.foldedIds] = [firstIds(words), firstIds(this.folded)];
  }

  /** Returns a word's id, or -1. */
  find(word) {
    const folded = fold(word, this.language);
    // A phrase has lost its punctuation: St. Louis is st_louis. The signs of a sum are no part of one.
    const gaps = this.phrases && !/[+−=]|\s[-–]/.test(word) ? [/[^\p{L}\p{M}\p{N}']+/u, /[^\p{L}\p{M}\p{N}]+/u] : [];
    const joined = gaps.map((gap) => folded.split(gap).filter(Boolean)).filter((parts) => parts.length > 1);
    const ids = [
      ...[word, word.normalize("NFC")].map((spelling) => this.ids.get(spelling)),
      ...[folded, ...joined.map((parts) => parts.join("_"))].map((spelling) => this.foldedIds.get(spelling)),
    ];
    return ids.find((id) => id !== undefined) ?? -1;
  }

  /** Returns what an unknown word may have meant, as text/vocabulary.py does. */
  suggest(word) {
    const typed = [...word.toLowerCase()].slice(0, 100);
    const stored = storedForms(typed.join(""), this.words);
    return (stored.length ? stored : speltAlike(typed, this.words)).slice(0, SUGGESTIONS);
  }
}
