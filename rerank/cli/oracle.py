"""`rerank oracle`."""

import argparse
import json
from itertools import tee
from typing import Any

from rerank.base.errors import InputError
from rerank.base.outputs import check_output
from rerank.cli import options
from rerank.cli.messages import show
from rerank.formats.model_names import model_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_gold(parser)
    parser.add_argument(
        "nbest", metavar="NBEST", help="n-best lists, in rerank's JSON or in the layout of BLLIP or Berkeley"
    )
    parser.add_argument("-m", "--model", help="also rerank the lists with this model")
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="plot oracle F1 against list length in a .png, .jpg, .svg, .pdf or .eps file",
    )


def run(args: argparse.Namespace) -> None:
    from rerank.output.oracle_plot import check_plot, draw_curve
    from rerank.treebanks.folders import every_file

    if args.gold == args.nbest == "-":
        args.usage_error("only one file can be standard input")
    inputs = [*every_file(args.gold), args.nbest, *([model_path(args.model)] if args.model else [])]
    check_output("-", inputs)
    if args.plot is not None:
        check_plot(args.plot)
        check_output(args.plot, inputs)
    report = _measure(args)
    if args.plot is not None:
        draw_curve(args.plot, report["oracle"], report.get("reranked"))
    show([json.dumps(report)] if args.json else _lines(report))


def _measure(args: argparse.Namespace) -> dict[str, Any]:
    from tqdm import tqdm

    import rerank
    from rerank.formats.lists import read_lists
    from rerank.scoring.ceiling import ListCounts
    from rerank.scoring.errors import error_report
    from rerank.scoring.pairing import pair_lists

    parser = None if args.model is None else rerank.load(args.model)
    listed, reranked = ListCounts(args.ignore), ListCounts(args.ignore)
    trees: list[tuple[Any, ...]] = []
    to_pair, records = tee(read_lists(args.nbest))
    pairs = zip(pair_lists(args.gold, to_pair, args.encoding), records, strict=True)
    for (gold, nbest), record in tqdm(pairs, unit=" lists", disable=None, delay=2, leave=False):
        best = listed.add(gold, nbest)
        ranked = _reranked(parser, record) if parser and nbest else nbest
        reranked.add(gold, ranked)
        if args.errors:
            trees.append((gold, ranked and ranked[0], nbest and nbest[best]))
    curve = listed.curve()
    first, ceiling = curve[1].f1, curve[max(curve)].f1
    report: dict[str, Any] = {
        "sentences": curve[1].sentences,
        "missing": curve[1].missing,
        "ignored": args.ignore,
        "oracle": {n: scores.f1 for n, scores in curve.items()},
        "gold_in_list": {n: scores.exact for n, scores in curve.items()},
    }
    if parser is not None:
        report["reranked"] = reranked.curve()[1].f1
        report["room_taken"] = (
            100 * (report["reranked"] - first) / (ceiling - first) if ceiling > first else None
        )
    report["advice"] = _advice(report.get("reranked", first), ceiling)
    if args.errors:
        golds, *found = zip(*trees, strict=True)
        chosen, reachable = (error_report(golds, each, args.ignore) for each in found)
        report["errors"] = {
            kind: {"cost": each["cost"], "oracle": reachable[kind]["cost"]} for kind, each in chosen.items()
        }
    return report


def _reranked(parser: Any, record: Any) -> Any:
    if cause := parser.reranker.lack_in(record.nbest):
        raise InputError(f"{record.place}: {cause}")
    return parser.rerank(record.nbest, record.sentence).candidates


def _advice(chosen: float, ceiling: float) -> str:
    """The first stage answers for what the lists lack, the reranker for what they hold and it passes over."""
    outside, inside = 100 - ceiling, max(ceiling - chosen, 0)
    if not outside and not inside:
        return "Neither stage needs improving: every chosen tree has the gold brackets."
    return (
        f"Improve the {'reranker' if inside > outside else 'first stage'}: choosing from the lists loses "
        f"{inside:.2f} points of F1, and what the lists lack loses {outside:.2f}."
    )


def _lines(report: dict[str, Any]) -> list[str]:
    lines = [f"Sentences: {report['sentences']}"]
    if report["missing"]:
        lines.append(f"Failed parses: {report['missing']}")
    if report["ignored"]:
        lines.append(f"Ignored labels: {' '.join(report['ignored'])}")
    lines += ["", "     n  Oracle F1  Gold tree in list"]
    lines += [f"{n:6}{f1:11.2f}{report['gold_in_list'][n]:18.2f}%" for n, f1 in report["oracle"].items()]
    lines.append("")
    if "reranked" in report:
        room = report["room_taken"]
        share = (
            "" if room is None else f", {room:.1f}% of the room between the first candidate and the oracle"
        )
        lines.append(f"Reranked F1: {report['reranked']:.2f}{share}")
    if "errors" in report:
        lines += ["", f"{'Points of F1 lost to':26}Chosen trees  Oracle  Within the lists’ reach"]
        for kind, each in report["errors"].items():
            lines.append(
                f"{kind:26}{each['cost']:12.2f}{each['oracle']:8.2f}{each['cost'] - each['oracle']:25.2f}"
            )
        lines.append("")
    return [*lines, report["advice"]]
