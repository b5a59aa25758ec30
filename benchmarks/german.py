"""German analogies, beside fastText on the same tokens."""

import argparse

from compare import run_peer
from corpora import raw_text, tokens
from peers import PEERS
from scores import german_scores, print_table

import eigenlex


def main() -> None:
    """Print our row, and one for each peer."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["fasttext"])
    parser.add_argument("--reuse", action="store_true", help="do not train a peer a second time")
    args = parser.parse_args()
    rows = {"eigenlex": german_scores(eigenlex.train(raw_text("german")))}
    for name in args.peers:
        rows[name] = german_scores(run_peer(name, tokens("german"), 2, reuse=args.reuse)[1])
    print_table(rows)


if __name__ == "__main__":
    main()
