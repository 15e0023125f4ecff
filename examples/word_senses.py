"""Word-sense disambiguation with four learners on the same features.

    python -m nltk.downloader senseval
    python examples/word_senses.py

It reads every word of the Senseval corpus in NLTK's data folder. Naive Bayes needs scikit-learn.
"""

import random
from collections import Counter
from typing import Any

from nltk.corpus import senseval
from sklearn.feature_extraction import DictVectorizer
from sklearn.naive_bayes import MultinomialNB

from rerank.learn.labels import LabelEncoder
from rerank.learn.linear import fit_tuned
from rerank.learn.mlp import MLP

Data = tuple[list[list[str]], list[str]]  # each instance's features, and its sense


def features(instance: Any) -> list[str]:
    tokens = [token if isinstance(token, tuple) else (token, "") for token in instance.context]
    padding = [("", "")] * 3
    window = (padding + tokens + padding)[instance.position : instance.position + 7]
    words, tags = zip(*window, strict=True)
    return [
        "bias",
        *(f"word {k - 3} {word}" for k, word in enumerate(words)),
        *(f"tag {k - 3} {tag}" for k, tag in enumerate(tags)),
        *(f"words {k - 3} {words[k : k + 3]}" for k in (1, 2, 3)),
        *(f"tags {k - 3} {tags[k : k + 3]}" for k in (1, 2, 3)),
        *sorted({f"context {word.lower()}" for word, _ in tokens}),
    ]


def read_splits(file: str) -> list[Data]:
    """Train, dev and test: 70, 10 and 20 per cent. The files are sorted by sense, so shuffle first."""
    instances = list(senseval.instances(file))
    random.Random(0).shuffle(instances)
    dev, test = len(instances) * 7 // 10, len(instances) * 8 // 10
    parts = instances[:dev], instances[dev:test], instances[test:]
    return [([features(x) for x in part], [x.senses[0] for x in part]) for part in parts]


def naive_bayes(splits: list[Data]) -> float:
    vectoriser = DictVectorizer().fit(map(Counter, splits[0][0]))
    train, dev, test = ((vectoriser.transform(map(Counter, rows)), senses) for rows, senses in splits)
    models = (MultinomialNB(alpha=alpha).fit(*train) for alpha in (1, 0.3, 0.1, 0.03))
    return max(models, key=lambda model: model.score(*dev)).score(*test)


def compare(splits: list[Data]) -> dict[str, float]:
    """Each learner's accuracy on the test part, with one setting tuned on the dev part."""
    encoder = LabelEncoder(*splits[0])
    train, dev, test = (encoder.groups(*split) for split in splits)
    commonest = Counter(splits[0][1]).most_common(1)[0][0]
    results = {"commonest sense": splits[2][1].count(commonest) / len(test)}
    results["Naive Bayes"] = naive_bayes(splits)
    for name, learner in ("perceptron", "perceptron"), ("logistic regression", "lbfgs"):
        tuned = fit_tuned(train, lambda weights: dev.accuracy(dev.scores(weights)), learner)
        results[name] = test.accuracy(test.scores(tuned.weights))
    networks = (MLP.train(train, epochs=epochs) for epochs in (5, 15))
    results["MLP"] = test.accuracy(max(networks, key=lambda mlp: dev.accuracy(mlp.scores(dev))).scores(test))
    return results


def main() -> None:
    for file in senseval.fileids():
        for learner, accuracy in compare(read_splits(file)).items():
            print(f"{file.removesuffix('.pos')}\t{learner}\t{100 * accuracy:.1f}")


if __name__ == "__main__":
    main()
