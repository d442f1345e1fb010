"""The procedures behind version_1_function.jsonl and version_1_object.jsonl. Never edit them."""

import robreg_core as rr


def slope(x, y, group):
    return rr.compare_slopes(x, y, group=group, n_resamples=39).estimate[1]


class Slope:
    def __call__(self, x, y, group):
        return slope(x, y, group)
