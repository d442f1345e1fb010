"""Small, classic data sets for examples."""

from __future__ import annotations

from importlib import resources
from typing import TYPE_CHECKING

from robreg_core._input import check_choice

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["describe", "load", "names"]

_DESCRIPTIONS = {
    "anorexia": (
        "Weight (pounds) of 72 young women with anorexia before and after cognitive behavioural "
        "therapy (CBT), family therapy (FT) or the control treatment (Cont). Source: B. Everitt, "
        "in Hand et al. (1993), A Handbook of Small Data Sets, as `anorexia` in R's MASS."
    ),
    "chickweight": (
        "Weight (grams) of 50 chicks, each on one of 4 diets, on up to 12 days from birth to day "
        "21. `Chick` and `Diet` are labels that are written as numbers. Source: Crowder and Hand "
        "(1990), Analysis of Repeated Measures, as `ChickWeight` in R's datasets."
    ),
    "hbk": (
        "75 artificial rows with three predictors. The first 10 are bad leverage points, the next "
        "4 good ones. Source: Hawkins, Bradu and Kass (1984), as `hbk` in R's robustbase."
    ),
    "nile": (
        "The yearly flow of the Nile at Aswan, in 100 million cubic metres, from 1871 to 1970. "
        "Source: Cobb (1978); Durbin and Koopman (2001), as `Nile` in R's datasets."
    ),
    "phones": (
        "Millions of international calls from Belgium in each year from 1950 to 1973. From 1964 "
        "to 1969 minutes were recorded instead. Source: Belgian Statistical Survey; Rousseeuw and "
        "Leroy (1987), as `phones` in R's MASS."
    ),
    "stackloss": (
        "Ammonia lost on 21 days by a plant that oxidises it to nitric acid. "
        "Source: Brownlee (1960), as `stackloss` in R's datasets."
    ),
    "stars": (
        "Log surface temperature and log light intensity of 47 stars of the cluster CYG OB1, four "
        "of them giants. Source: Rousseeuw and Leroy (1987), with data from C. Doom after "
        "Humphreys (1978), as `starsCYG` in R's robustbase."
    ),
    "whiteside": (
        "Weekly gas use (1000 cubic feet) of one house and outside temperature (Celsius), for 26 "
        "weeks before and 30 after it was insulated. Source: D. Whiteside, UK Building Research "
        "Station, in Hand et al. (1993), A Handbook of Small Data Sets, as `whiteside` in R's MASS."
    ),
}


def names() -> list[str]:
    """The names that `load` takes."""
    return list(_DESCRIPTIONS)


def describe(name: str) -> str:
    """What a data set holds, and where it comes from."""
    return _DESCRIPTIONS[check_choice("name", name, _DESCRIPTIONS)]


def load(name: str) -> pd.DataFrame:
    """A data set as a new pandas table, with `describe(name)` in its `attrs["description"]`."""
    import pandas as pd

    description = describe(name)
    with resources.files(__name__).joinpath(f"{name}.csv").open("rb") as file:
        table = pd.read_csv(file)
    table.attrs["description"] = description
    return table
