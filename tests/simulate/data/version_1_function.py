"""The procedures behind version_1_function.jsonl and version_1_object.jsonl. Never edit them."""

import robreg_core as rr


def slope(x, y):
    return rr.fit(x, y).coef[1]


class Slope:
    def __call__(self, x, y):
        return slope(x, y)
