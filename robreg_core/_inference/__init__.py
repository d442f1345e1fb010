"""Intervals, p-values and multiplicity adjustments, as functions of arrays."""

from robreg_core._inference.alexander_govern import f_of_axes
from robreg_core._inference.band import Band
from robreg_core._inference.bootstrap_t import bootstrap_t_rule, tail_share
from robreg_core._inference.bounded import (
    CORRELATION,
    PROBABILITY,
    cliff_rule,
    fisher_law,
    fisher_rule,
    unanimous_rule,
)
from robreg_core._inference.box import box_f
from robreg_core._inference.equivalence import TestedRow, equivalence_rule
from robreg_core._inference.johansen import johansen_chi2, johansen_f, johansen_wald
from robreg_core._inference.leverage import LeverageRule, two_valued
from robreg_core._inference.mann_kendall import TrendRule, Trends
from robreg_core._inference.max_t import max_t_rule
from robreg_core._inference.moderation import moderated
from robreg_core._inference.multiplicity import (
    adjusted_rule,
    benjamini_hochberg,
    hochberg,
    holm,
    smm_critical,
    smm_tail,
)
from robreg_core._inference.neighbourhoods import COMPARABLE, Neighbourhoods, Neighbours
from robreg_core._inference.resampling import (
    Resampling,
    RowSampler,
    require_replicate_room,
    resample,
    row_sampler,
    sampler_of,
)
from robreg_core._inference.rules import (
    Law,
    Numbers,
    ResultColumns,
    as_columns,
    critical_value,
    evidence,
    percentile_rule,
    t_rule,
    tail_area,
    without_noise,
)
from robreg_core._inference.sen import passing_bablok_rule, sen_rule
from robreg_core._inference.split_t import Spreads, adjust_split_t, split_t_rule
from robreg_core._inference.trimmed import (
    TrimmedGroup,
    borrow_spread,
    explanatory_effect_size,
    kept_count,
    normal_winsorized_variance,
    samples_and_trim,
    scores_and_trim,
    studentize,
    trimmed_group,
    widen_if_skewed,
    winsorize,
    yuen_difference,
    yuen_replicates,
)
from robreg_core._inference.wild import wild_rule
