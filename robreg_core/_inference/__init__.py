"""Intervals, p-values and multiplicity adjustments, as functions of arrays."""

from robreg_core._inference.bootstrap_t import bootstrap_t_rule, tail_share
from robreg_core._inference.box import box_f
from robreg_core._inference.expanded import expanded_rule
from robreg_core._inference.johansen import johansen_chi2, johansen_f, johansen_wald
from robreg_core._inference.leverage import LeverageRule, two_valued
from robreg_core._inference.max_t import max_t_rule
from robreg_core._inference.multiplicity import adjusted_rule, hochberg, smm_critical, smm_tail
from robreg_core._inference.neighbourhoods import COMPARABLE, Neighbourhoods, Neighbours
from robreg_core._inference.resampling import (
    Resampling,
    RowSampler,
    require_replicate_room,
    resample,
    row_sampler,
)
from robreg_core._inference.rules import (
    ResultColumns,
    critical_value,
    evidence,
    interval,
    percentile_rule,
    t_rule,
    tail_area,
    without_noise,
)
from robreg_core._inference.trimmed import (
    TrimmedGroup,
    explanatory_effect_size,
    kept_count,
    studentize,
    trimmed_group,
    widen_if_skewed,
    winsorize,
    yuen_difference,
    yuen_replicates,
)
