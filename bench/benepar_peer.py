"""Times benepar: `python benepar_peer.py < sentences`, under a Python with `benepar` and `transformers<5`.

The model has the shape of `benepar_en3`, on T5-small. Its heads are untrained, which costs the same time.
"""

import json
import sys
import time
from unittest.mock import patch

import benepar
import torch
from benepar.nkutil import HParams
from benepar.parse_chart import ChartParser

LABELS, TAGS = 130, 48
SHAPE = {
    **{"use_chars_lstm": False, "use_pretrained": True, "pretrained_model": "google-t5/t5-small"},
    **{"use_encoder": True, "d_model": 1024, "num_layers": 2, "num_heads": 8, "d_kv": 64, "d_ff": 2048},
    **{"encoder_max_len": 512, "d_label_hidden": 256, "d_tag_hidden": 256, "predict_tags": True},
    **{"tag_loss_scale": 5.0, "force_root_constituent": True},
    **dict.fromkeys(("morpho_emb_dropout", "relu_dropout", "residual_dropout", "attention_dropout"), 0.0),
}


def main() -> None:
    torch.set_num_threads(1)
    tags, labels = ({f"L{k}" if k else "": k for k in range(count)} for count in (TAGS, LABELS))
    model = ChartParser(tags, labels, None, HParams(**SHAPE))
    with patch("benepar.integrations.nltk_plugin.load_trained_model", return_value=model):
        peer = benepar.Parser("untrained", language_code="en")
    peer.parse(["This", "warms", "it", "up", "."])
    sentences, started = [line.split() for line in sys.stdin], time.perf_counter()
    list(peer.parse_sents(sentences))
    print(json.dumps({"ms": (time.perf_counter() - started) * 1000 / len(sentences)}))


if __name__ == "__main__":
    main()
