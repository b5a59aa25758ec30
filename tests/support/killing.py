"""Stop `train` at point after point while it overwrites a model, and open what is left each time.

Run as `killing.py FOLDER SIGNAL STRIDE`. Each run is a fork, which signals itself after so many
lines of `eigenlex/formats/storage` have run. One line of JSON tells what each left.
"""

import contextlib
import io
import itertools
import json
import os
import signal
import sys
from pathlib import Path

import eigenlex
from eigenlex.cli.app import run


def train(text, model):
    flags = ["--dim", "1", "--min-count", "1", "--threads", "1", "--preset", "plain", "--overwrite"]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return run(["train", str(text), "-o", str(model), *flags])


def stopped_train(text, model, stop, lines):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    count = itertools.count()

    def on_line(frame, event, _):
        if event == "line" and next(count) == lines:
            signal.raise_signal(stop)
        return on_line

    storage = str(Path(eigenlex.__file__).parent / "formats" / "storage")
    sys.settrace(lambda frame, *_: on_line if storage in frame.f_code.co_filename else None)
    try:
        os._exit(train(text, model))
    finally:
        os._exit(99)


def main(folder, stop, stride):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    model, old, new = folder / "model", folder / "old.txt", folder / "new.txt"
    train(old, model)
    before = eigenlex.load(model)
    for lines in itertools.count(0, stride):
        status = stopped_train(new, model, stop, lines)
        left = eigenlex.load(model)
        sys.stdout.write(json.dumps([status, left.vocabulary.words, left.vectors.tolist()]) + "\n")
        before.save(model, overwrite=True)
        sys.stdout.write(json.dumps(sorted(os.listdir(model))) + "\n")
        if status == 0:
            break


if __name__ == "__main__":
    main(Path(sys.argv[1]), signal.Signals[sys.argv[2]], int(sys.argv[3]))
