"""The tuned inner loop: functions drawn from a GP, and their gradients, in float32.

Every loop over bases is plain arithmetic on contiguous rows, so that it compiles to SIMD. That is why the
exponential and the sine are polynomials here: calls into libm would run one element at a time.
"""

import math

import numpy as np
from numba import njit

from rl_control.core.arrays import Array

F = np.float32
REACH = 5.0  # rates are clipped at this many scales, so that a lost particle cannot overflow
SLIP = 25.0  # dry friction switches over 1/SLIP of a velocity's scale
_MATRIX, _STACK = "f4[:, ::1]", "f4[:, :, ::1]"  # with signatures, compiling happens on import, ahead of the work
_FAST = {"contract", "reassoc", "nsz", "arcp"}


@njit(inline="always")
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0, as 2^n exp(r) with |r| <= ln(2) / 2."""
    x = x if x > F(-40) else F(-40)
    n = np.floor(x * F(1 / math.log(2)) + F(0.5))
    r = x - n * F(math.log(2))
    tail = F(1 / 6) + r * (F(1 / 24) + r * (F(1 / 120) + r * (F(1 / 720) + r * F(1 / 5040))))
    power = np.int32((np.int32(n) + 127) << 23).view(np.float32)
    return F(power * (F(1) + r * (F(1) + r * (F(0.5) + r * tail))))


@njit(inline="always")
def _cos_sin(x: np.float32) -> tuple[np.float32, np.float32]:
    """From the Taylor series at half the reduced angle."""
    h = F(0.5) * x - F(math.pi) * np.floor(x * F(0.5 / math.pi) + F(0.5))
    q = h * h
    s = F(-1 / 5040) + q * (F(1 / 362880) + q * F(-1 / 39916800))
    s = h * (F(1) + q * (F(-1 / 6) + q * (F(1 / 120) + q * s)))
    c = F(-1 / 720) + q * (F(1 / 40320) + q * (F(-1 / 3628800) + q * F(1 / 479001600)))
    c = F(1) + q * (F(-0.5) + q * (F(1 / 24) + q * c))
    return F(1) - F(2) * s * s, F(2) * s * c


@njit(f"({_MATRIX}, b1[::1], f8[::1], {_MATRIX}, {_MATRIX})", cache=True, nogil=True, error_model="numpy")
def expand(queries: Array, angular: Array, scales: Array, terms: Array, slopes: Array) -> None:
    """The terms that `GpFeatures` lists, and the slope of each along its one source, for (query, count)."""
    size, joints = len(scales), len(angular)
    for p in range(queries.shape[1]):
        row = size
        for i in range(size):
            value = queries[i, p] / scales[i]
            if i < joints and angular[i]:
                sine, cosine = math.sin(value), math.cos(value)
                terms[p, i], slopes[p, i], terms[p, row], slopes[p, row] = sine, cosine, cosine, -sine
                row += 1
            elif abs(value) < REACH:
                terms[p, i], slopes[p, i] = value, 1 / scales[i]
            else:
                terms[p, i], slopes[p, i] = math.copysign(REACH, value), 0
        for i in range(joints, 2 * joints):
            speed = SLIP * terms[p, i]
            inverse = 1 / math.sqrt(1 + speed * speed)
            terms[p, row], slopes[p, row] = speed * inverse, SLIP * slopes[p, i] * inverse * inverse * inverse
            row += 1
        terms[p, row], slopes[p, row] = 1, 0


@njit(
    f"({_MATRIX}, {_MATRIX}, u8[::1], u8[:, ::1], {_MATRIX}, {_STACK}, {_STACK}, {_MATRIX}, {_STACK}, {_MATRIX}, "
    f"{_STACK})",
    cache=True,
    nogil=True,
    fastmath=_FAST,
    error_model="numpy",
)
def evaluate(
    terms: Array,
    slopes: Array,
    sources: Array,
    pairs: Array,
    sharpness: Array,
    anchors: Array,
    loadings: Array,
    phases: Array,
    weights: Array,
    values: Array,
    gradients: Array,
) -> None:
    """values[e, p] = sum over bases m of weights[e, p, m] * shape_m(z) * (loadings[e, :, m] . products).

    z is particle p's leading terms times sharpness[e]; the products multiply `pairs` of terms. The first
    bases are waves, cos(anchor . z + phase), and the rest are bumps, exp(-|z - anchor|^2 / 2).
    `gradients` is (output, query, particles).
    """
    outputs, dims, bases = anchors.shape
    waves = phases.shape[1]
    argument, mix = np.empty(bases, F), np.empty(bases, F)
    wave_argument, bump_argument = argument[:waves], argument[waves:]
    wave_mix, bump_mix = mix[:waves], mix[waves:]
    gradients[:] = 0
    for e in range(outputs):
        for p in range(len(terms)):
            for m in range(bases):
                argument[m], mix[m] = 0, 0
            for d in range(dims):
                z = terms[p, d] * sharpness[e, d]
                for m in range(waves):
                    wave_argument[m] += anchors[e, d, m] * z
                for m in range(len(bump_argument)):
                    offset = anchors[e, d, np.uint64(waves + m)] - z
                    bump_argument[m] += offset * offset
            for k in range(len(pairs)):
                product = terms[p, pairs[k, 0]] * terms[p, pairs[k, 1]]
                for m in range(bases):
                    mix[m] += loadings[e, k, m] * product

            # From here, `argument` holds weight * shape, and `mix` the factor on each anchor in d value / d z.
            wave_total, bump_total = F(0), F(0)
            for m in range(waves):
                cosine, sine = _cos_sin(wave_argument[m] + phases[e, m])
                wave_argument[m] = weights[e, p, m] * cosine
                wave_total += wave_argument[m] * wave_mix[m]
                wave_mix[m] *= -weights[e, p, m] * sine
            for m in range(len(bump_argument)):
                bump_argument[m] = weights[e, p, np.uint64(waves + m)] * _exp(F(-0.5) * bump_argument[m])
                bump_mix[m] *= bump_argument[m]
                bump_total += bump_mix[m]
            values[e, p] = wave_total + bump_total

            for d in range(dims):
                total = F(0)
                for m in range(bases):
                    total += mix[m] * anchors[e, d, m]
                total -= bump_total * terms[p, d] * sharpness[e, d]
                gradients[e, sources[d], p] += total * sharpness[e, d] * slopes[p, d]
            for k in range(len(pairs)):
                total = F(0)
                for m in range(bases):
                    total += argument[m] * loadings[e, k, m]
                i, j = pairs[k, 0], pairs[k, 1]
                gradients[e, sources[i], p] += total * slopes[p, i] * terms[p, j]
                gradients[e, sources[j], p] += total * slopes[p, j] * terms[p, i]
