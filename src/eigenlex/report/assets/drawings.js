// The drawings of word vectors in a plane. Those of the explorer return their captions.

const PLOT_HEIGHT = 330;
const clipped = (word) => [...word].map((c, k) => (k < 18 ? c : k === 18 ? "…" : "")).join("");

function extent(places) {
  const [low, high] = [Math.min(...places), Math.max(...places)];
  return { middle: (low + high) / 2, size: Math.max(high - low, 1e-3) };
}

/** Returns a drawing, and the map into it from vectors: one scale for two orthogonal axes. */
function plane(box, title, [across, up], vectors) {
  const { root, width } = canvas(box, PLOT_HEIGHT, title);
  const ranges = [across, up].map((axis) => extent(vectors.map((vector) => inner(vector, axis))));
  const scale = Math.min((width - 80) / ranges[0].size, (PLOT_HEIGHT - 76) / ranges[1].size);
  const at = (vector) => [
    width / 2 + scale * (inner(vector, across) - ranges[0].middle),
    PLOT_HEIGHT / 2 - scale * (inner(vector, up) - ranges[1].middle),
  ];
  return { root, width, at };
}

function orthonormal(first, second) {
  const across = unit(first);
  const rest = plus(second, across, -inner(second, across));
  return [across, norm(rest) > 1e-4 ? unit(rest) : rest];
}

function drawParallelogram(box, ids) {
  const vectors = ids.map((id) => space.vector(id));
  const [a, b, c, d] = vectors;
  const [first, second] = [plus(b, a, -1), plus(d, c, -1)];
  const guess = plus(c, first);
  const axes = orthonormal(plus(first, second), plus(plus(c, a, -1), plus(d, b, -1)));
  const { root, width, at } = plane(box, "The analogy as a parallelogram", axes, [...vectors, guess]);
  const dashed = { "stroke-dasharray": "3 5", "stroke-width": 1.5 };
  root.append(
    line([a, c].map(at), "grey", dashed), line([b, d].map(at), "grey", dashed),
    line([c, guess].map(at), "orange", dashed), ring(at(guess), "orange"),
    ...arrow(at(a), at(b)), ...arrow(at(c), at(d)),
  );
  ids.forEach((id, k) => {
    const [x, y] = at(vectors[k]);
    const cloud = space.resampled(id).filter(norm).map((row) => dot(at(row), 3, "blue", { opacity: 0.25 }));
    root.append(...cloud, dot([x, y], 5, k === 3 ? "orange" : "ink"));
    label(root, [x, y + (k < 2 ? 25 : -16)], clipped(space.words[id]), width);
  });
  return `The ring is where a perfect parallelogram would end.${space.samples.length ? " Pale dots are resamples." : ""}` +
    ` A flat view flatters: in all ${space.dim} dimensions the arrows have cosine ${fixed(cosine(first, second))}.`;
}

function arrow([x0, y0], [x1, y1], gap = 9) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const back = ([x, y], length, turn) => [x - length * Math.cos(angle + turn), y - length * Math.sin(angle + turn)];
  const tip = back([x1, y1], gap, 0);
  return [line([[x0, y0], tip], "blue"), line([back(tip, 10, 0.45), tip, back(tip, 10, -0.45)], "blue")];
}

/** Returns the direction in which some rows vary most, by power iteration. */
function leadingAxis(rows) {
  let axis = unit(rows.reduce((longest, row) => (norm(row) > norm(longest) ? row : longest)));
  for (let pass = 0; pass < 60; pass++) {
    axis = unit(rows.reduce((sum, row) => plus(sum, row, inner(row, axis)), new Float32Array(axis.length)));
  }
  return axis;
}

function drawNeighborhood(box, name, query, matches) {
  const names = [name, ...matches.map(({ id }) => space.words[id])];
  const vectors = [query, ...matches.map(({ id }) => space.vector(id))];
  const centre = vectors[0].map((_, k) => mean(vectors.map((vector) => vector[k])));
  const rows = vectors.map((vector) => plus(vector, centre, -1));
  const across = leadingAxis(rows);
  const axes = orthonormal(across, leadingAxis(rows.map((row) => plus(row, across, -inner(row, across)))));
  const { root, width, at } = plane(box, "The word among its neighbours", axes, vectors);
  const points = vectors.map(at);
  root.append(...points.slice(1).map((point) => line([points[0], point], "line", { "stroke-width": 1.5 })));
  root.append(...points.map((point, k) => dot(point, k ? 4 : 6, k ? "blue" : "orange")));
  labelApart(root, points, names.map(clipped), width, PLOT_HEIGHT);
  return `The two principal axes of these ${names.length} vectors. The list has the true cosines.`;
}
