"""The procedure behind version_1_names.jsonl. Never edit it."""

from robreg_core import compare_slopes, trimmed_mean


def slope(x, y, group):
    return compare_slopes(x, y - trimmed_mean(y), group=group, n_resamples=39).estimate[1]
