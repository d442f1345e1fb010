"""What to write for the parts of R's formulas that fail here."""

import re

import numpy as np

_CALL = re.compile(r"(?<![\w.])([\w.]+)\(")
_FUNCTIONS = {
    "factor as.factor as.character ordered": "C(k)",
    "relevel": "C(f, Treatment('b'))",
    "as.numeric as.integer as.double": "the bare name, or I(f == 'b') for one level of a factor",
    "offset": "I(y - z) ~ x",
    "ns rcs s": "cr(x, df=4, constraints='center'), or bs(x, df=4)",
    "cut": "C(np.digitize(x, [2, 4], right=True)), with your own breaks",
    "cbind": "a call for each outcome",
    "ifelse": "np.where(x > 0, a, b)",
    "pmin pmax": "np.minimum(x, 0) or np.maximum(x, 0)",
    "sd": "x.std()",
    "interaction": "f:g",
    "c": "a list, as in [1, 2]",
    "Error cluster": "cluster= or subject=, outside the formula",
}
_CURES = {name: cure for names, cure in _FUNCTIONS.items() for name in names.split()}
_SIGNS = {
    r"\b(TRUE|FALSE)\b|\w=[TF]\b": "Write True or False.",
    r"\blog\([^(),]*,": "For another base, write log10(x), log2(x) or I(log(x) / log(b)).",
    r"[<>=][^()]*[&|]|[&|][^()]*[<>=]": "Join comparisons in brackets, as in I((x > 0) & (z < 3)).",
    r"\w\$\w": "Write x for data$x, and `back quotes` around a name that has a $.",
}


def cure_for(text: str) -> str:
    """Sentences for a formula or an expression that has failed. Empty if it shows no such part."""
    from formulaic.transforms import TRANSFORMS

    cures = [cure for sign, cure in _SIGNS.items() if re.search(sign, text)]
    for name in dict.fromkeys(_CALL.findall(text)):
        if name in _CURES:
            cures.append(f"In place of {name}(), write {_CURES[name]}.")
        elif name not in TRANSFORMS and callable(vars(np).get(name)):
            cures.append(f"In place of {name}(), write np.{name}().")
    return " ".join(cures)
