"""The network's curves, on sixteen lanes at once."""

import math
from typing import Any

from rerank.base.kernels import inlined
from rerank.base.lanes import maximum, minimum, polynomial, spread

# Both curves as an odd polynomial over an even one, with the coefficients of the Eigen library.
_TANH_ODD = (-2.76076847742355e-16, 2.00018790482477e-13, -8.60467152213735e-11, 5.12229709037114e-08,
             1.48572235717979e-05, 6.37261928875436e-04, 4.89352455891786e-03)  # fmt: skip
_TANH_EVEN = 1.19825839466702e-06, 1.18534705686654e-04, 2.26843463243900e-03, 4.89352518554385e-03
_SIGMOID_ODD = (4.37031012579801e-11, 1.15627324459942e-07, 6.08574864600143e-05, 8.51377133304701e-03,
                2.48287947061529e-01)  # fmt: skip
_SIGMOID_EVEN = (6.10247389755681e-13, 5.76102136993427e-09, 6.29106785017040e-06, 1.70198817374094e-03,
                 1.16817656904453e-01, 9.93151921023180e-01)  # fmt: skip
_EXP = tuple(1 / math.factorial(power) / 32**power for power in range(8, -1, -1))  # of x / 32
NEGLIGIBLE = -24.0  # float32 cannot tell a sum from its larger term, long before their log ratio is this


@inlined
def tanh(value: Any) -> Any:
    value = minimum(maximum(value, spread(-9)), spread(9))
    return polynomial(value * value, _TANH_ODD) * value / polynomial(value * value, _TANH_EVEN)


@inlined
def sigmoid(value: Any) -> Any:
    value = minimum(maximum(value, spread(-18)), spread(18))
    ratio = polynomial(value * value, _SIGMOID_ODD) * value / polynomial(value * value, _SIGMOID_EVEN)
    return maximum(ratio + spread(0.5), spread(0))


@inlined
def falling_exp(value: Any) -> Any:
    """e to a power of 0 or less, which counts as NEGLIGIBLE at the least."""
    power = polynomial(maximum(value, spread(NEGLIGIBLE)), _EXP)
    for _ in range(5):
        power = power * power
    return power
