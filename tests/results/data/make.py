"""Run under version 0.1.0, this wrote the pickles here, and `shown.json`. Never run it again."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import robreg_core as rr


def table():
    rng = np.random.default_rng(1)
    x, z = np.linspace(1, 4, 40), rng.normal(size=40)
    columns = {"x": rng.permutation(x), "z": z, "f": np.resize(["a", "b", "c"], 40)}
    rows = pd.DataFrame(columns | {"g": np.repeat(["u", "v"], 20), "id": np.arange(40) % 20})
    rows["y"] = rows.x + rng.standard_t(2, 40)
    rows["band"] = pd.cut(rows.z, 2)
    rows.loc[3, "y"], rows.loc[7, "z"] = np.nan, 9
    return rows


def own_estimator(x, y):
    return np.linalg.lstsq(np.c_[np.ones(len(y)), x], y, rcond=None)[0]


def results():
    """Each name ends in the pickle's protocol. One with a model's formula needs at least 2."""
    d, run = table(), {"n_resamples": 19, "rng": 1}
    groups = {"group": "g", **run}
    yield "yuen_0", rr.yuen("y ~ g", d, subject="id", method="bootstrap_t", **run)
    yield "quantiles_1", rr.compare_quantiles("y ~ g", d, q=[0.25, 0.5], **run)
    yield "location_2", rr.location_test(d.y, null=2, alternative="greater", **run)
    yield "superiority_3", rr.superiority("y ~ g", d, confidence_level=np.float64(0.9))
    yield "anova_4", rr.trimmed_anova("y ~ g * f", d)
    yield "pairwise_5", rr.pairwise("y ~ f", d)
    yield "skipped_5", rr.correlation(d.z, d.y, method="skipped", **run)
    yield "arrays_0", rr.fit(d.z, d.y, estimator="ols").infer_at([0, 1], "wild", **run)
    yield "row_4", rr.fit("y ~ z", d, estimator="huber").infer(**run)["z"]
    yield "own_4", rr.compare_slopes("y ~ z", d, estimator=own_estimator, subject="id", **groups)
    yield "dropped_3", rr.compare_lines("y ~ z", d, at=[0, 1], drop_leverage=True, **groups)
    yield "equal_2", rr.equal_lines_test("y ~ x", d, **groups)
    yield "factors_2", rr.fit("y ~ x + z + C(f) + band", d, estimator="rank").drop_test("x")
    yield "product_5", rr.fit("y ~ x:z", d, estimator="ols").infer_at(d.iloc[:2])
    yield "linearity_4", rr.linearity_test("y ~ x + f", d, estimator="ols", **run)
    yield "ancova_4", rr.ancova("y ~ x", d, at=[2, 3], method="bootstrap_t", **groups)
    yield "curved_log_4", rr.compare_lines("y ~ np.log(x)", d, at=[2, 3], **groups)
    yield "curved_spline_5", rr.fit("y ~ bs(x, df=3)", d, estimator="ols").infer_at([2, 3])


def drawn(result, kind):
    """The figure's texts, and each line's or collection's points."""
    ax = result.plot(Figure().add_subplot(), kind=kind)
    keys = [text.get_text() for text in ax.get_legend().get_texts()] if ax.get_legend() else []
    styles = [f"{line.get_marker()} {line.get_linestyle()} {line.get_color()}" for line in ax.lines]
    points = [line.get_xydata() for line in ax.lines]
    bars = [each for each in ax.collections if isinstance(each, LineCollection)]
    points += [np.reshape(each.get_segments(), (-1, 2)) for each in bars]
    return [ax.get_title(), ax.get_xlabel(), ax.get_ylabel(), *keys, *styles], points


def thinned(points):
    return points[:: 1 + len(points) // 8]


def contents(result):
    fields = ("method", "groups", "estimand", "null", "confidence_level", "alternative", "adjust")
    fields += ("n", "seed", "n_resamples", "n_failed", "notes", "plot_kinds", "replicates")
    found = {name: np.asarray(getattr(result, name)).tolist() for name in (*fields, "skipped_rows")}
    try:
        found["resample"] = [rows.tolist() for rows in result.resample_rows(3)]
    except rr.InputError:
        found["resample"] = None
    return found | result.to_dict() | {"dropped": dict(result.dropped), "text": repr(result)}


if __name__ == "__main__":
    assert rr.__version__ == "0.1.0"
    lines = []
    for name, result in results():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(result, int(name[-1])))
        figures = {}
        for kind in result.plot_kinds:
            texts, points = drawn(result, kind)
            figures[kind] = texts, [thinned(each).round(6).tolist() for each in points]
        lines.append(f'"{name}": {json.dumps([contents(result), figures])}')
    Path("shown.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
