"""Cases as bins, and the cases that meet a condition."""

from c45_kernels.compiler import kernel
from c45_kernels.instructions import multiply_add
from c45_kernels.layout import SCATTER, Array, uint64

MOST_BINS = 256  # unknown among them, so that a bin fits in a byte


@kernel
def hash_cases(bins: Array, start: int, hashes: Array) -> None:
    """Mix the bins [attributes, cases] of the cases from `start` on into their uint64 `hashes`."""
    for attribute in range(len(bins)):
        own = bins[attribute][start:]
        for case in range(len(hashes)):
            hashes[case] = multiply_add(
                hashes[case] ^ (hashes[case] >> uint64(29)), SCATTER, uint64(own[case])
            )
    for case in range(len(hashes)):
        for _ in range(2):
            hashes[case] = multiply_add(hashes[case] ^ (hashes[case] >> uint64(29)), SCATTER, uint64(0))


@kernel
def keep_allowed(bins: Array, allowed: Array, cases: Array, kept: Array) -> int:
    """Write those of `cases` whose bin is `allowed` to `kept`, which is as long. Returns their count."""
    count = uint64(0)
    for case in cases:
        kept[count] = case
        count += uint64(allowed[bins[case]])
    return int(count)


@kernel
def add_class_weights(met: Array, labels: Array, weights: Array, counts: Array) -> None:
    """Add the class weights of the cases that meet each rule to `counts` [rules, classes]."""
    for case in range(len(met)):
        for rule in range(met.shape[1]):
            counts[rule, labels[case]] += weights[case] * met[case, rule]
