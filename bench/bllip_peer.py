"""Times BLLIP: `python bllip_peer.py MODEL_FOLDER < sentences`, under a Python that has `bllipparser`."""

import json
import sys
import time

from bllipparser import RerankingParser


def main() -> None:
    peer = RerankingParser.from_unified_model_dir(sys.argv[1], {"small_corpus": False})
    peer.parse(["This", "warms", "it", "up", "."])
    first_stage = reranker = 0.0
    trees = []
    for line in sys.stdin:
        started = time.perf_counter()
        nbest = peer.parse(line.split(), rerank=False)
        parsed = time.perf_counter()
        nbest.rerank(peer)
        first_stage, reranker = first_stage + parsed - started, reranker + time.perf_counter() - parsed
        trees.append(str(nbest[0].ptb_parse) if len(nbest) else None)
    each = 1000 / len(trees)
    print(
        json.dumps(
            {"ms": (first_stage + reranker) * each, "first_stage_ms": first_stage * each, "trees": trees}
        )
    )


if __name__ == "__main__":
    main()
