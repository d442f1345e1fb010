"""The measurements. Both sides get the best of several tries."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

import robreg_core as rr
from robreg_core import _core

from .data import SCENARIOS, Floats, regression, two_groups
from .peers import DataSets, PeerRun, Peers

SIZES = (40, 200, 1000)
RESAMPLES = 1999


class Row(NamedTuple):
    case: str
    ours: float
    against: str
    theirs: float
    ratio: float
    target: float | None = None
    at_most: bool = False
    unit: str = "s"
    note: str = ""

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.ratio <= self.target if self.at_most else self.ratio >= self.target


def best_time(call: Callable[[], object], budget: float = 0.6) -> float:
    """At least two tries, and more while they fit in the budget."""
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def against_peer(case: str, ours: float, peer: PeerRun, target: float | None, note: str) -> Row:
    return Row(case, ours, peer.name, peer.seconds, peer.seconds / ours, target, note=note)


def slope_comparison(name: str, n: int, scenario: str, resamples: int) -> Callable[..., object]:
    x, y, group = two_groups(n, scenario)
    options = {"estimator": name, "n_resamples": resamples, "method": "bootstrap", "rng": 1}
    return partial(rr.compare_slopes, x, y, group=group, progress=False, **options)


def per_resample(name: str, n: int, scenario: str, resamples: int = RESAMPLES) -> float:
    call = slope_comparison(name, n, scenario, resamples)
    return best_time(partial(call, workers=1)) / (2 * resamples)


def objective_note(name: str, sets: DataSets, peer: PeerRun) -> str:
    """Our objective over the peer's on the same data sets. For `mm` it is the S scale."""
    if name not in ("mm", "lts", "quantile") or np.isnan(peer.seconds):
        return ""
    ratios = []
    for (x, y), answer in zip(sets, peer.answers, strict=True):
        fit = rr.fit(x, y, estimator=name)
        if name == "mm":
            # The peer rounds its cutoff to 1.54764, which scales its objective by as much.
            ours, theirs = fit.scale, answer[0] * 1.54764 / 1.5476449810
        else:
            residuals = y - answer[0] - x @ answer[1:]
            squares = np.sort(residuals**2)[: (len(y) + x.shape[1] + 2) // 2]
            ours, theirs = fit.objective, (squares if name == "lts" else abs(residuals) / 2).sum()
        ratios.append(ours / theirs if theirs > 1e-12 else 1 + (ours > 1e-12))
    lower, higher = np.less(ratios, 1 - 1e-6).sum(), np.greater(ratios, 1 + 1e-6).sum()
    counts = f"; lower in {lower}, higher in {higher} of {len(sets)}" if len(sets) > 1 else ""
    return f"objective ratio {np.mean(ratios):.5f}{counts}"


BOOTSTRAP_PEERS = {
    "theil_sen": (("robustat theil_sen", "robslopes::TheilSen"), (40, 60, 80)),
    "mm": (("lmrob.fit",), (20, 20, 20)),
    "lts": (("ltsReg",), (20, 20, 20)),
    "huber": (("robustat MEstimator",), (5, 5, 5)),
    "quantile": (("rq.fit",), (10, 10, 10)),
}


def resamples_of(x: Floats, y: Floats, count: int) -> DataSets:
    draws = np.random.default_rng(2).integers(len(y), size=(count, len(y)))
    return [(x[rows], y[rows]) for rows in draws]


def bootstrap_rows(peers: Peers, scenario: str, sizes: tuple[int, ...]) -> Iterator[Row]:
    targeted = scenario == "normal"
    for n in sizes:
        label = f"n = {n}" if targeted else f"n = {n}, {scenario}"
        theil_sen = per_resample("theil_sen", n, scenario)
        for name, (names, targets) in BOOTSTRAP_PEERS.items():
            if name == "theil_sen" and scenario == "three predictors":
                yield Row(f"{name}, {label}", theil_sen, "no peer", np.nan, np.nan)
                continue
            count = 40 if name in ("mm", "lts") or n == 1000 else 400
            sets = [one for g in (0, 1) for one in resamples_of(*regression(n, scenario, g), count)]
            peer = peers.fastest(names, sets, 3 if targeted else 1)
            ours = theil_sen if name == "theil_sen" else per_resample(name, n, scenario)
            target = targets[SIZES.index(n)] if targeted else None
            note = objective_note(name, sets, peer) if name != "quantile" else ""
            yield against_peer(f"{name}, {label}", ours, peer, target, note)
        for name, most in (("rank", 2), ("theil_sen_hd", 5)):
            ours = per_resample(name, n, scenario)
            ratio, target = ours / theil_sen, most if targeted else None
            yield Row(f"{name}, {label}", ours, "our theil_sen", theil_sen, ratio, target, True)


def bootstrap(peers: Peers) -> Iterator[Row]:
    """The bootstrap on one thread, per resample"""
    return bootstrap_rows(peers, "normal", SIZES)


def scenarios(peers: Peers) -> Iterator[Row]:
    """The bootstrap on other data, per resample"""
    for scenario in SCENARIOS[1:]:
        yield from bootstrap_rows(peers, scenario, SIZES[:2])


def threads(_: Peers) -> Iterator[Row]:
    """Two threads against one"""
    jobs = [("theil_sen", 1000, 19999), ("mm", 40, 3999), ("lts", 200, 1999), ("huber", 1000, 3999)]
    for name, n, resamples in [*jobs, ("theil_sen", 40, 1999)]:
        call = slope_comparison(name, n, "normal", resamples)
        one, two = (best_time(partial(call, workers=count), 1.5) for count in (1, 2))
        case = f"{name}, n = {n}, {resamples} resamples"
        yield Row(case, two, "one thread", one, one / two, 1.8 if one > 0.1 else None)


LARGE_FITS = (
    ("theil_sen", 1_000_000, "normal", "robslopes::TheilSen", 20),
    ("repeated_median", 1_000_000, "normal", "robslopes::RepeatedMedian", 3),
    ("mm", 100_000, "ten predictors", "lmrob.fit", 5),
    ("lts", 100_000, "ten predictors", "ltsReg", 10),
    ("rank", 100_000, "ten predictors", "lmrob.fit", 2),
    ("quantile", 100_000, "ten predictors", "rq.fit(pfn)", 1),
)


def large(peers: Peers) -> Iterator[Row]:
    """One large fit"""
    for name, n, scenario, peer_name, target in LARGE_FITS:
        x, y = regression(n, scenario)
        peer = peers.fastest([peer_name], [(x, y)], 2)
        ours = best_time(partial(rr.fit, x, y, estimator=name))
        case = f"{name}, n = {n:,}, p = {x.shape[1]}"
        yield against_peer(case, ours, peer, target, objective_note(name, [(x, y)], peer))


def scaling(_: Peers) -> Iterator[Row]:
    """Ten times the rows"""
    for name in rr.estimator_names():
        if name in ("sn_cov", "lms"):
            continue
        scenario = next((fit[2] for fit in LARGE_FITS if fit[0] == name), "normal")
        sizes = (10_000, 100_000, 1_000_000)
        calls = [partial(rr.fit, *regression(n, scenario), estimator=name) for n in sizes]
        yield _growth(f"{name} fit", sizes, [best_time(call, 0.2) for call in calls])
    for name in (*BOOTSTRAP_PEERS, "rank", "theil_sen_hd"):
        sizes = (10_000, 100_000)
        times = [per_resample(name, n, "normal", 49) for n in sizes]
        yield _growth(f"{name} resample", sizes, times)


def _growth(case: str, sizes: tuple[int, ...], times: list[float]) -> Row:
    """The worse of the steps."""
    step = int(np.argmax(np.diff(np.log(times))))
    small, big = times[step : step + 2]
    case = f"{case}, n = {sizes[step + 1]:,}"
    return Row(case, big, f"n = {sizes[step]:,}", small, big / small, 15, True)


def _extra_megabytes(case: str, n: int) -> tuple[float, float]:
    """The peak memory that a call adds, and the size of its input."""
    name, _, call = case.partition(" ")
    x, y = regression(n)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if name == "yuen":
        rr.yuen(x[:, 0], y, method="bootstrap_t", n_resamples=19, progress=False)
    elif name == "compare_quantiles":
        rr.compare_quantiles(x[:, 0], y, n_resamples=19, progress=False)
    else:
        fit = rr.fit(x, y, estimator=name)
        if call == "bootstrap":
            fit.infer(n_resamples=19, progress=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (peak - before) * 1024 / 1e6, (x.nbytes + y.nbytes) / 1e6


def memory(_: Peers) -> Iterator[Row]:
    """Peak memory, against ten times the input plus 200 MB"""
    fits = ("theil_sen", "theil_sen_hd", "repeated_median", "rank", "mm", "lts", "quantile")
    cases = [(f"{name} fit", 1_000_000) for name in fits]
    cases += [("theil_sen bootstrap", 1_000_000), ("mm bootstrap", 1_000_000)]
    cases += [
        (case, 5_000_000) for case in ("theil_sen fit", "yuen bootstrap-t", "compare_quantiles")
    ]
    # A fork server is small, so its children do not inherit this process's peak.
    context = multiprocessing.get_context("forkserver")
    for case, n in cases:
        with ProcessPoolExecutor(1, context) as fresh:
            used, size = fresh.submit(_extra_megabytes, case, n).result()
        allowed = 10 * size + 200
        yield Row(f"{case}, n = {n:,}", used, "allowed", allowed, used / allowed, 1, True, "MB")


def samples(peers: Peers) -> Iterator[Row]:
    """Two samples of 40, on one thread"""
    _, y, group = two_groups(40)
    for case, call, peer_name in (
        ("compare_quantiles", rr.compare_quantiles, "qcomhd"),
        (
            "compare_locations",
            partial(rr.compare_locations, statistic="modified_onestep_m"),
            "pb2gen",
        ),
        ("yuen, bootstrap-t", partial(rr.yuen, method="bootstrap_t"), "yuenbt"),
    ):
        peer = peers.fastest([peer_name], [(group[:, None].astype(float), y)], 2)
        ours = best_time(partial(call, y[:40], y[40:], workers=1, rng=1))
        yield against_peer(case, ours, peer, 200, "")


def overhead(_: Peers) -> Iterator[Row]:
    """What Python adds to a call with arrays, against 100 microseconds"""
    x, y, group = two_groups(40)
    theil_sen = _core.Estimator("theil_sen")
    comparison = {
        "group": group,
        "estimator": "theil_sen",
        "n_resamples": 199,
        "workers": 1,
        "rng": 1,
    }

    def core_comparison() -> None:
        groups = [
            _core.prepare_fit(theil_sen, _core.Data(x[s], y[s]))
            for s in (slice(40), slice(40, None))
        ]
        for prepared in groups:
            prepared.evaluate()
        first, second = _core.resample(groups, 199, 1, workers=1)
        _core.percentile_rule(first - second, 0.05, "two-sided")

    for case, whole, core in (
        (
            "fit",
            partial(rr.fit, x, y, estimator="theil_sen"),
            partial(_core.fit, theil_sen, _core.Data(x, y)),
        ),
        (
            "compare_slopes",
            partial(rr.compare_slopes, x, y, **comparison),
            core_comparison,
        ),
        ("compare_lines", partial(rr.compare_lines, x, y, **comparison), core_comparison),
        ("yuen", partial(rr.yuen, y[:40], y[40:]), lambda: None),
    ):
        whole()  # The first call may import SciPy.
        added = best_time(whole) - best_time(core)
        yield Row(case, added, "allowed", 1e-4, added / 1e-4, 1, True)
