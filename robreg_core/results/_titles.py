"""A title names the estimator in words, and leaves the details of the test to the table."""

import re

# By an estimator's name or its class's, in lower case and without underscores.
_WORDS = {
    "ols": "least squares",
    "classicalols": "least squares, equal variances assumed",
    "theilsen": "Theil-Sen",
    "theilsenhd": "Theil-Sen with the Harrell-Davis median",
    "repeatedmedian": "repeated median",
    "passingbablok": "Passing-Bablok",
    "rank": "rank regression",
    "mm": "MM-estimator",
    "mm for tied outcomes": "MM-estimator for tied outcomes",
    "s": "S-estimator",
    "lts": "least trimmed squares",
    "lms": "least median of squares",
    "huber": "Huber's M-estimator",
    "gm": "GM-estimator",
    "gmschweppe": "Schweppe's GM-estimator",
    "gmmallows": "Mallows's GM-estimator",
    "s1s": "S1S estimator",
    "sneldermead": "S-estimator by Nelder-Mead",
    "skipped": "skipped regression",
    "biweightmidcov": "biweight midcovariance",
    "quantile": "quantile regression",
    "sncov": "Sn covariance",
    "sncovariance": "Sn covariance",
}
# The last such place counts, because the caller's own names come before it.
_REGRESSION = re.compile(
    r"(.*)(?::| by) (mm for tied outcomes|the function \S+|\w+(?:\(.*\))?), [^:]*", re.DOTALL
)


def _in_words(estimator: str) -> str | None:
    if quantile := re.fullmatch(r"Quantile\(q=([\d.e-]+).*", estimator):
        return f"quantile {quantile[1]}"
    if estimator.startswith("the function "):
        return estimator
    return _WORDS.get(estimator.partition("(")[0].lower().replace("_", ""))


def estimator_title(estimator: object) -> str:
    return _in_words(str(estimator)) or str(estimator)


def titled(what: str, estimator: object) -> str:
    """Such as "Residuals (MM-estimator)"."""
    return f"{what} ({estimator_title(estimator)})"


def short_title(method: str) -> str:
    """For a result's `method`. Those of the sample procedures are short and in words already."""
    parts = _REGRESSION.fullmatch(method)
    return titled(parts[1], parts[2]) if parts and _in_words(parts[2]) else method
