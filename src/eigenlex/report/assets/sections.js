// The charts of the report's sections.

const findings = readData("section-data");

function inBox(id, draw) {
  const box = document.getElementById(id);
  if (box) whenResized(box, () => draw(box));
}

const curveMarks = (at, { name, accuracy }) =>
  findings.dims.map((dim, k) => [at(dim, accuracy[k]), `${name}: ${fixed(100 * accuracy[k], 1)}% at dimension ${dim}`]);

/** Draws one accuracy curve, with its interval at the full dimension. The `others` can be read too. */
function addCurve({ root, at }, curve, radius, others = []) {
  const { accuracy, low, high } = curve;
  const { dims } = findings;
  const points = accuracy.map((share, k) => at(dims[k], share));
  root.append(line(points, "blue", { "stroke-width": radius - 0.5 }));
  if (low !== null) {
    root.append(line([at(dims.at(-1), low), at(dims.at(-1), high)], "blue", { "stroke-width": 7, opacity: 0.3 }));
  }
  root.append(...points.map((point) => dot(point, radius, "blue")));
  readable(root, [curve, ...others].flatMap((one) => curveMarks(at, one)));
}

inBox("pooled-chart", (box) => {
  const { dims, families, pooled } = findings;
  const x = logAxis(dims[0], dims.at(-1), { title: "dimensions" });
  const drawing = chart(box, { height: 280, title: "Accuracy against dimension", x, y: shareAxis() });
  for (const { accuracy } of families) {
    drawing.root.append(line(accuracy.map((share, k) => drawing.at(dims[k], share)), "grey", { "stroke-width": 1.2, opacity: 0.55 }));
  }
  addCurve(drawing, pooled, 3.5, families);
});

document.querySelectorAll(".family-chart").forEach((box, k) => {
  const [family, first, last] = [findings.families[k], findings.dims[0], findings.dims.at(-1)];
  const middle = findings.dims[findings.dims.length >> 1];
  const x = logAxis(first, last, { ticks: [...new Set([first, middle, last])] });
  const axes = { height: 112, left: 38, title: `Accuracy against dimension: ${family.name}`, x, y: shareAxis([0, 0.5, 1]) };
  whenResized(box, () => addCurve(chart(box, axes), family, 2.2));
});

inBox("prediction-chart", (box) => {
  const { predictions } = findings;
  const scores = predictions.map(([, predicted]) => predicted);
  const x = { low: Math.min(0, ...scores), high: 1.05 * Math.max(0.1, ...scores), title: "predicted from the rows" };
  const { root, at } = chart(box, { height: 270, title: "Accuracy against the prediction", x, y: shareAxis() });
  const marks = predictions.toSorted((one, other) => one[1] - other[1]).map(([name, predicted, accuracy]) =>
    [at(predicted, accuracy), `${name}: predicted ${fixed(predicted)}, accuracy ${fixed(100 * accuracy, 1)}%`]);
  root.append(...marks.map(([point]) => dot(point, 5.5, "blue", { opacity: 0.75 })));
  readable(root, marks);
});

inBox("spectrum-chart", (box) => {
  const values = findings.eigenvalues;
  const [high, low] = [values[0], values.at(-1)];
  const y = low > high * 1e-6 && high > 10 * low
    ? logAxis(low / 1.2, high * 1.2)
    : { low: Math.min(0, low), high: high > 0 ? high * 1.05 : 1 };
  const x = logAxis(1, values.length, { title: "rank" });
  const { root, at } = chart(box, { height: 280, left: 58, title: "Eigenvalues by rank", x, y });
  const marks = values.map((value, k) => [at(k + 1, value), `λ${k + 1} = ${plain(value)}`]);
  root.append(...marks.map(([point], k) => dot(point, k < 30 ? 3.5 : 2.2, "blue")));
  readable(root, marks);
});
