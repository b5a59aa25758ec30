"""Your own corpus, with error bars.

Run it as a script, or cell by cell as a notebook. To use your text, one document a line:

    CORPUS=my.txt WORDS="market price value" python examples/error_bars.py

Without CORPUS it reads the language reference that comes with Python.
"""

# %%
import builtins
import os
from pydoc_data.topics import topics

import eigenlex

# A notebook shows each result as a table and a plot; a terminal gets its data frame.
show = getattr(builtins, "display", lambda result: print(result.to_frame().round(3), "\n"))

paragraphs = dict.fromkeys(part for topic in topics.values() for part in topic.split("\n\n"))
text = os.environ.get("CORPUS") or list(paragraphs)
word, *others = os.environ.get("WORDS", "exception error loop").split()

# %% Train on the text, with 25 resamples from halves of it.
small = {} if "CORPUS" in os.environ else {"dim": 30, "contexts": 400}
model = eigenlex.train(text, bootstrap=25, **small)

# %% Stability is the chance that a new text keeps a neighbour in the top ten.
neighbors = model.neighbors(word)
show(neighbors)
print("The most stable:", max(neighbors, key=lambda match: match.stability).word, "\n")

# %% One similarity, with its 95% interval.
show(model.similarity_interval(word, others[0]))

# %% Any other statistic: how much closer is the word to the first of the others than to the second?
show(model.interval(lambda m: m.similarity(word, others[0]) - m.similarity(word, others[1])))

# %% A page to share.
page = eigenlex.write_report(model, "error_bars.html", corpus=text, words=[word], overwrite=True)
print(f"Wrote {page.path}.")
