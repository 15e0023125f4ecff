"""Products in bytes, against NumPy's, in every set of instructions that this processor can run."""

import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding

from rerank.neural.byte_products import instructions_for
from rerank.neural.linear import Matrix, Rows


def check_products():
    rng = np.random.default_rng(0)
    for count, depth, columns in [(1, 1, 1), (2, 64, 64), (5, 70, 130), (7, 300, 20), (8, 16, 65)]:
        weights = rng.choice([-63, 63, *range(-63, 64, 9)], (depth, columns)).astype(np.int8)
        vectors = rng.normal(size=(count, depth)).astype(np.float32)
        vectors[-1], weights[:, 0] = 9, 63  # the largest sums that there can be
        scales, bias = rng.random((2, columns), np.float32)
        rows = Rows.of(vectors, np.unique([0, count // 2, count]).astype(np.int32))
        rounded = (rows.values[:count, :depth] - rows.zeros[:, None]) * rows.scales[:, None].astype(float)
        assert (np.abs(rounded - vectors) <= rows.scales[:, None]).all()
        products = Matrix.of(weights, scales, bias)(rows)
        np.testing.assert_allclose(products[:, :columns], rounded @ weights * scales + bias, 1e-5, 1e-5)
        assert not products[:, columns:].any()


def test_products_are_exact():
    check_products()


@pytest.mark.parametrize("features", ["", "+avx2", "+avx2,+avxvnni"])
def test_products_are_exact_with_fewer_instructions(features, tmp_path):
    ours = binding.get_host_cpu_features()
    if not all(ours.get(feature[1:]) for feature in filter(None, features.split(","))):
        pytest.skip(f"this processor lacks {features}")
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, __file__], env=os.environ | settings, check=True)


def test_a_feature_that_is_off_is_not_used():
    assert instructions_for("+avx2,-avx512vnni") == instructions_for("+avx2") != instructions_for("-avx2")


if __name__ == "__main__":
    check_products()
