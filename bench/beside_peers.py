"""A model's speed on one core beside BLLIP's and benepar's, and its cost for one sentence from the shell."""

import argparse
import json
import os

from measuring import print_table, run
from parsers import HERE, RERANK, lines, time_once

from rerank.treebanks.sources import load_trees


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model")
    options.add_argument("treebank")
    options.add_argument("--stride", type=int, default=36, help="time one sentence in so many")
    options.add_argument("--bllip", nargs=2, metavar=("PYTHON", "FOLDER"))
    options.add_argument("--benepar", metavar="PYTHON")
    args = options.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # children inherit the one core
    timed = [list(tree.words) for tree in load_trees(args.treebank)[:: args.stride]]
    times = {args.model: time_once(args.model, timed, False)}
    commands = {
        "BLLIP": args.bllip and [args.bllip[0], HERE / "bllip_peer.py", args.bllip[1]],
        "benepar": args.benepar and [args.benepar, HERE / "benepar_peer.py"],
    }
    times |= {name: json.loads(run(call, lines(timed))[0])["ms"] for name, call in commands.items() if call}
    print_table(
        [f"{len(timed)} sentences of {sum(map(len, timed)) / len(timed):.0f} words", "ms each", "times ours"],
        ([name, ms, ms / times[args.model]] for name, ms in times.items()),
    )
    cost = run([*RERANK, "parse", "-m", args.model], "The ferry was late.")[1]
    print_table(["Seconds for one sentence", "peak MB"], [[60 * cost.minutes, round(cost.megabytes)]])


if __name__ == "__main__":
    main()
