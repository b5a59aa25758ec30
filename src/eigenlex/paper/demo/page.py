"""The page of `demo`: what it found, the playground, and what to type next."""

from collections.abc import Mapping
from html import escape

from eigenlex.paper.demo.playground import playground_html
from eigenlex.paper.demo.run import ATTRIBUTES, PAIRS, WORDS, Demo, as_svg
from eigenlex.report.frame import framed


def demo_page(demo: Demo, commands: Mapping[str, str]) -> str:
    """Return the page; `commands` gives each command's purpose."""
    (answer, near), (second, far) = demo.answers[:2]
    leading = zip(ATTRIBUTES, demo.eigenvalues, demo.predicted, strict=False)
    values = ", ".join(f"{name} {value:.1f} ({exact:.1f})" for name, value, exact in leading)
    typed = "\n\n".join(f"# {purpose}\n{command}" for command, purpose in commands.items())
    body = f"""
<section class="grid opening">
<figure class="card">{as_svg(demo.places)}
<p class="note">Eight of the trained vectors, under one linear projection. The ring is
king&nbsp;−&nbsp;man&nbsp;+&nbsp;woman.</p></figure>
<div class="card"><ol class="steps">
<li><b>Sample text.</b> Each of {len(WORDS)} words has {len(ATTRIBUTES)} hidden attributes:
{", ".join(ATTRIBUTES)}. Words that share one meet more often. The text is {PAIRS:,} lines such as
“{demo.lines[0]}” and “{demo.lines[1]}”.</li>
<li><b>Train on the text alone.</b> Count the pairs, take their PMI, and keep its top eigenvectors.
There is one large eigenvalue for each attribute, with the theory's value in brackets: {values}.
The next, {demo.eigenvalues[len(ATTRIBUTES)]:.2f}, is sampling noise: in theory it is zero.</li>
<li><b>Ask.</b> King − man + woman lands {-near:.2f} from <b>{answer}</b> and {-far:.2f} from the
next word, {second}. Of the language's {demo.score.answered} analogies, {demo.score.accuracy:.0%}
come out right, with no word excluded.</li>
</ol></div>
</section>
{playground_html()}
<section><h2>Next</h2><pre>{escape(typed)}</pre></section>"""
    lead = "Nobody told these vectors what the words mean. They come from counting alone."
    return framed(f"king − man + woman = {answer}", lead, body)
