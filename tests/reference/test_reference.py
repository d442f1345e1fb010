"""Stored results of R packages and of exact computation, as calls on the public interface.

A case in cases/ names a `call`, its input (`args`, or `data` with `formula` or `columns`), its
`kwargs`, an optional method to call `then`, and its `source`. It either `raises` an InputError that
matches a pattern, or has to meet what it would `expect` of each field ("" is the result itself):
a `value` within `rtol` and `atol`, where null skips an element, or bounds.

The tables in data/ are synthetic; the others are the package's own datasets.
"""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import robreg_core as rr

HERE = Path(__file__).parent
CASES = [
    pytest.param(case, id=case["id"])
    for path in sorted(HERE.glob("cases/*.json"))
    for case in json.loads(path.read_text(encoding="utf-8"))
]


def decode(value):
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, dict):
        fields = {key: decode(item) for key, item in value.items()}
        return (
            getattr(rr, value["class"])(**fields.get("kwargs", {})) if "class" in value else fields
        )
    return float(value) if value in ("nan", "inf", "-inf") else value


def arguments(case):
    if "data" not in case:
        return case["args"]
    if case["data"] in rr.datasets.names():
        table = rr.datasets.load(case["data"])
    else:
        table = pd.read_csv(HERE / "data" / f"{case['data']}.csv")
    if "formula" in case:
        return [case["formula"], table]
    return [table[column].to_numpy() for column in case["columns"]]


def run(case):
    case = decode(case)
    result = getattr(rr, case["call"])(*arguments(case), **case.get("kwargs", {}))
    if then := case.get("then"):
        result = getattr(result, then["call"])(*then.get("args", []), **then.get("kwargs", {}))
    return result


def flat(value, dtype=float):
    return np.array(value, dtype=dtype).ravel()


def meets(actual, rule):
    if "value" in rule:
        wanted = flat(rule["value"])
        assert actual.shape == wanted.shape
        skipped = np.equal(flat(rule["value"], object), None)
        tolerances = flat(rule.get("rtol", 0)), flat(rule.get("atol", 0))
        return skipped | np.isclose(actual, wanted, *tolerances, equal_nan=True)
    if "between" in rule:
        low, high = flat(rule["between"]).reshape(-1, 2).T
    else:
        low, high = flat(rule.get("at_least", -np.inf)), flat(rule.get("at_most", np.inf))
    unbounded = np.isnan(low) & np.isnan(high)
    return unbounded | ~(np.isnan(actual) | (actual < low) | (actual > high))


@pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")
@pytest.mark.parametrize("case", CASES)
def test_reference_case(case):
    if "raises" in case:
        with pytest.raises(rr.InputError, match=re.compile(case["raises"], re.IGNORECASE)):
            run(case)
        return
    result = run(case)
    for field, rule in decode(case["expect"]).items():
        actual = flat(getattr(result, field) if field else result)
        assert actual.size
        assert meets(actual, rule).all(), f"{field or 'result'} is {actual}, not {rule}"
