"""Encoders with random weights, made on the spot in the layout of the Hugging Face hub."""

import pytest
from toy_english import toy_treebank

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
WINDOW = 18


def save_tiny_encoder(folder, kind="bert", seed=0):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    pytest.importorskip("onnxscript")
    empty, config = {
        "bert": (transformers.BertTokenizer, transformers.BertConfig),
        "roberta": (transformers.RobertaTokenizer, transformers.RobertaConfig),
    }[kind]
    text = [" ".join(tree.words) for tree in toy_treebank(80)]
    tokenizer = empty().train_new_from_iterator([text], 400, show_progress=False)
    torch.manual_seed(seed)
    settings = config(vocab_size=1000, max_position_embeddings=WINDOW + 2, type_vocab_size=1, **SMALL)
    model = transformers.AutoModel.from_config(settings)
    torch.nn.init.zeros_(model.embeddings.token_type_embeddings.weight)  # as in RoBERTa: the bytes of a bias
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
