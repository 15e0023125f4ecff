"""`rerank eval`."""

import argparse
import json
import sys
from typing import Any

from rerank.base.outputs import check_output
from rerank.cli import options
from rerank.cli.messages import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_gold(parser)
    parser.add_argument("test", metavar="TEST", help="parses of the same sentences; - is standard input")
    parser.add_argument(
        "--against",
        metavar="OTHER",
        help="test whether TEST and these other parses differ in F1, by a paired bootstrap",
    )
    parser.add_argument(
        "--seed", type=options.whole_number, default=0, metavar="S", help="the bootstrap's seed (default: 0)"
    )
    parser.add_argument(
        "--functions", action="store_true", help="also score the function tags of the correct brackets"
    )
    parser.add_argument(
        "--evalb", metavar="PRM", help="score and report as the evalb program does with this parameter file"
    )


def run(args: argparse.Namespace) -> int | None:
    from rerank.treebanks.folders import every_file

    paths = list(filter(None, [args.gold, args.test, args.against, args.evalb]))
    if paths.count("-") > 1:
        args.usage_error("only one file can be standard input")
    check_output("-", (file for path in paths for file in every_file(path)))
    if args.evalb is not None:
        if args.json or args.against or args.ignore or args.functions or args.errors or args.encoding:
            args.usage_error("--evalb prints evalb's own report: it takes no other option")
        return _run_evalb(args)
    report = _measure(args)
    show([json.dumps(report)] if args.json else _lines(report))
    return None


def _run_evalb(args: argparse.Namespace) -> int:
    from rerank.scoring.evalb import score_lines
    from rerank.scoring.evalb_parameters import read_parameters
    from rerank.scoring.evalb_report import write_report

    parameters = read_parameters(args.evalb)
    return write_report(score_lines(args.gold, args.test, parameters), parameters, sys.stdout, sys.stderr)


def _measure(args: argparse.Namespace) -> dict[str, Any]:
    from rerank.scoring.evaluation import score_pairs
    from rerank.scoring.pairing import pair_trees, read_gold
    from rerank.scoring.significance import RESAMPLES, paired_bootstrap

    gold = read_gold(args.gold, args.encoding)
    scores = score_pairs(
        *pair_trees(gold, args.test, args.encoding), args.ignore, args.functions, args.errors
    )
    report = {**scores.as_dict(), "ignored": args.ignore}
    if args.against is not None:
        other = score_pairs(*pair_trees(gold, args.against, args.encoding), args.ignore)
        comparison = paired_bootstrap(scores.counts, other.counts, args.seed)
        report["against"] = {
            "f1": other.f1,
            **comparison._asdict(),
            "resamples": RESAMPLES,
            "seed": args.seed,
        }
    return report


def _lines(report: dict[str, Any]) -> list[str]:
    names = {
        "precision": "Precision",
        "recall": "Recall",
        "f1": "F1",
        "exact": "Exact match",
        "tagging": "Tagging",
    }
    lines = [f"{'Sentences':14}{report['sentences']:7}", f"{'Missing parses':14}{report['missing']:7}"]
    lines += [f"{name:14}{report[key]:7.2f}" for key, name in names.items()]
    if report["ignored"]:
        lines.append(f"Ignored labels: {' '.join(report['ignored'])}")
    if other := report.get("against"):
        low, high = other["interval"]
        lines += [
            "",
            f"Against the other parses (F1 {other['f1']:.2f}): {other['difference']:+.2f}, "
            f"95% interval {low:+.2f} to {high:+.2f}, p = {other['p_value']:.4f}",
            f"(paired bootstrap, {other['resamples']} resamples, seed {other['seed']})",
        ]
    if report["by_length"]:
        lines += ["", "Words   Sentences  Precision  Recall      F1   Exact"]
    for band, scores in report["by_length"].items():
        lines.append(f"{band:8}{scores['sentences']:9}{_ratios(scores)}{scores['exact']:8.2f}")
    lines += _table("Label", report["by_label"])
    if functions := report.get("functions"):
        lines += _table("Function", {"all": functions, **functions["by_tag"]})
    return lines + (_error_lines(report["errors"]) if "errors" in report else [])


def _error_lines(errors: dict[str, Any]) -> list[str]:
    lines = ["", f"{'Kind of mistake':26}Points of F1  Missed   Extra"]
    lines += [
        f"{kind:26}{each['cost']:12.2f}{each['missed']:8}{each['extra']:8}" for kind, each in errors.items()
    ]
    for kind, example in ((kind, each["example"]) for kind, each in errors.items() if each["example"]):
        lines += ["", f"An example of {kind}, in sentence {example['sentence']}: {example['text']}"]
        lines += [f"  {side:7}{bracket}" for side in ("missed", "extra") for bracket in example[side][:3]]
    return lines


def _ratios(scores: dict[str, float]) -> str:
    return f"{scores['precision']:11.2f}{scores['recall']:8.2f}{scores['f1']:8.2f}"


def _table(title: str, rows: dict[str, Any]) -> list[str]:
    width = max(map(len, [f"{title:8}", *rows]))
    lines = [
        f"{name:{width}}{scores['gold']:9}{_ratios(scores)}{scores['test']:8}"
        for name, scores in rows.items()
    ]
    return ["", f"{title:{width}}     Gold  Precision  Recall      F1    Test", *lines] if rows else []
