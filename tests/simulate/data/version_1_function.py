"""The function behind version_1_function.jsonl. Its code must stay as it is."""

import robreg_core as rr


def slope(x, y):
    return rr.fit(x, y).coef[1]
