// Search among the vectors that the page carries. report/explorer.py writes them.

const TOP = 10;

function decode(text, Type) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = binary.charCodeAt(k);
  return new Type(bytes.buffer);
}

function inner(one, other) {
  let sum = 0;
  for (let k = 0; k < one.length; k++) sum += one[k] * other[k];
  return sum;
}

const norm = (vector) => Math.sqrt(inner(vector, vector));
const cosine = (one, other) => inner(one, other) / (norm(one) * norm(other) || 1);
const plus = (one, other, times = 1) => one.map((value, k) => value + times * other[k]);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function unit(vector) {
  const length = norm(vector) || 1;
  return vector.map((value) => value / length);
}

/** Returns a reader of the rows that `pack_rows` packed. */
function unpack({ codes, steps }, dim) {
  const [bytes, sizes] = [decode(codes, Uint8Array), decode(steps, Float32Array)];
  return (id, row = new Float32Array(dim)) => {
    for (let k = 0; k < dim; k++) row[k] = (bytes[id * dim + k] - 127.5) * sizes[id];
    return row;
  };
}

/** As `interval` in model/search/resamples.py. A test holds the two together. */
function cosineBounds(estimate, values, reach) {
  const average = mean(values);
  const half = reach * norm(values.map((value) => value - average)) / Math.sqrt(values.length - 1);
  return { low: Math.max(-1, estimate - half), high: Math.min(1, estimate + half) };
}

class Space {
  /** `folded` spells alike the words that differ only by case. */
  constructor({ words, candidates, dim, vectors, neighbors, samples = [], reach }, folded) {
    Object.assign(this, { words, candidates, dim, reach, folded });
    this.vector = unpack(vectors, dim);
    this.samples = samples.map((sample) => unpack(sample, dim));
    this.table = neighbors && {
      ...neighbors,
      ids: decode(neighbors.ids, Uint16Array),
      numbers: decode(neighbors.numbers, Int16Array),
    };
  }

  /** Returns a word's unit vector in each resample; zero where the resample lacks it. */
  resampled(id) {
    return this.samples.map((read) => read(id));
  }

  /** Returns the unit vector of a signed sum of words. */
  direction(query, vectorOf = this.vector) {
    const total = (ids) => ids.reduce((sum, id) => plus(sum, vectorOf(id)), new Float32Array(this.dim));
    return unit(plus(total(query.plus), total(query.minus), -1));
  }

  /** Returns the ten words nearest to a sum, without its own, and then `also` if it ranks lower. */
  search(query, also) {
    const own = [...query.plus, ...query.minus];
    const isLone = own.length === 1 && !query.minus.length && also === undefined;
    if (isLone && this.table) return this.tabled(own[0]);
    const [direction, row, ranked] = [this.direction(query), new Float32Array(this.dim), []];
    if (!norm(direction)) return [];
    const excluded = new Set(own.map((id) => this.folded[id]));
    for (let id = 0; id < this.words.length; id++) {
      const isOwn = isAnalogy(query) ? excluded.has(this.folded[id]) : own.includes(id);
      if (!isOwn && (id < this.candidates || id === also)) ranked.push({ id, score: inner(this.vector(id, row), direction) });
    }
    ranked.sort((one, other) => other.score - one.score).forEach((match, k) => (match.rank = k + 1));
    return this.bounded(query, ranked.filter(({ id, rank }) => rank <= TOP || id === also));
  }

  /** Returns the neighbours that the library worked out, from every resample. */
  tabled(id) {
    const { top, scale, ids, numbers } = this.table;
    return Array.from({ length: top }, (_, k) => {
      const place = id * top + k;
      const [score, low, high, stability] = [0, 1, 2, 3].map((j) => numbers[4 * place + j] / scale);
      return { id: ids[place], rank: k + 1, score, low, high, stability };
    });
  }

  /** Adds intervals if the page has the resamples. */
  bounded(query, matches) {
    if (!this.samples.length) return matches;
    const terms = new Map([...query.plus, ...query.minus].map((id) => [id, this.resampled(id)]));
    const directions = this.samples.map((_, k) => this.direction(query, (id) => terms.get(id)[k]));
    return matches.map((match) => {
      const scores = this.resampled(match.id).map((row, k) => inner(row, directions[k]));
      return { ...match, ...cosineBounds(match.score, scores, this.reach) };
    });
  }
}
