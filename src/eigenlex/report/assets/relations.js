// Each relation as arrows from the first words of its pairs to the second. report/page.py places them.

const ARROWS_HEIGHT = 210;

function drawArrows(box, pairs) {
  const { root, width } = canvas(box, ARROWS_HEIGHT, "Some of the pairs, as arrows");
  const words = pairs.map(({ pair }) => pair.map((word, k) =>
    root.appendChild(svg("text", { class: "word", "text-anchor": k ? "start" : "end" }, clipped(word)))));
  const room = [0, 1].map((k) => 9 + Math.max(...words.map((two) => two[k].getComputedTextLength())));
  const [across, up] = [0, 1].map((axis) => extent(pairs.flatMap(({ ends }) => ends.map((end) => end[axis]))));
  // Across is never stretched more than up, which would make the arrows look more alike.
  const tall = (ARROWS_HEIGHT - 24) / up.size;
  const wide = Math.min(tall, Math.max(30, width - room[0] - room[1]) / across.size);
  const at = ([x, y]) => [(width + room[0] - room[1]) / 2 + wide * (x - across.middle), ARROWS_HEIGHT / 2 - tall * (y - up.middle)];
  pairs.forEach(({ ends, query }, place) => {
    const [tail, head] = ends.map(at);
    [tail, head].forEach(([x, y], k) => fill(words[place][k], { x: x + (k ? 7 : -7), y: y + 4 }, []));
    const target = line([tail, head], "card", { "stroke-width": 18, opacity: 0 });
    root.append(svg("g", { "data-query": query }, target, arrow(tail, head, 4), dot(tail, 2.5, "ink"), dot(head, 2.5, "ink"), words[place]));
  });
}

document.querySelectorAll(".arrows").forEach((box, k) => whenResized(box, () => drawArrows(box, findings.arrows[k])));
