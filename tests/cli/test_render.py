import json
from dataclasses import dataclass

from eigenlex.cli.render import extended, render
from eigenlex.model.results import Tabular


@dataclass(frozen=True)
class Drift(Tabular):
    words: tuple
    p: float

    def _rows(self):
        return self.words

    def _columns(self):
        return {"word": "{word}", "drift": "{drift:.2f}", "low": "{low:.2f}"}

    def _caption(self):
        return f"p = {self.p}."


ROWS = (
    {"word": "国王", "drift": 0.5, "low": None},
    {"word": "={a}\x1b", "drift": None, "low": None},
    {"word": "mean"},
)


def test_one_result_type_gives_all_three_forms(capsys):
    def shown(form):
        render(extended(Drift(ROWS, 0.25), after=["Done."], seconds=1), form)
        return capsys.readouterr().out

    assert shown("text").splitlines() == [
        "word      drift",
        "国王       0.50",
        "={a}\\x1b      -",
        "mean",
        "",
        "p = 0.25.",
        "Done.",
    ]
    assert shown("csv") == "word,drift,low\n国王,0.5,\n'={a}\\x1b,,\nmean,,\n"
    assert json.loads(shown("json")) == {"words": list(ROWS), "p": 0.25, "seconds": 1}
