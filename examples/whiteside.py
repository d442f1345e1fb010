"""Did insulating a house change how its gas use depends on the temperature outside?"""

import robreg_core as rr

ESTIMATORS = ("ols", "theil_sen", "theil_sen_hd", "rank", "mm", "lts")

gas = rr.datasets.load("whiteside")
print("Slope of weekly gas use (1000 cubic feet) on outside temperature (Celsius)")
for drop_leverage in (False, True):
    results = {
        estimator: rr.compare_slopes(
            "Gas ~ Temp",
            gas,
            group="Insul",
            levels=("Before", "After"),
            estimator=estimator,
            drop_leverage=drop_leverage,
            rng=1,
        )
        for estimator in ESTIMATORS
    }
    dropped = results["ols"].n_dropped
    print(f"\nWithout leverage points ({dropped} found)" if drop_leverage else "\nAll rows")
    print("estimator      before   after  difference      95% interval       p  changed?")
    for estimator, result in results.items():
        slope = result.to_frame().loc["Temp"]
        pvalue = f"{slope.pvalue:.3f}" if slope.pvalue >= 0.001 else "<0.001"
        print(
            f"{estimator:13}{slope.estimate_1:8.3f}{slope.estimate_2:8.3f}{slope.estimate:12.3f}"
            f"  [{slope.ci_low:6.3f}, {slope.ci_high:6.3f}]{pvalue:>8}"
            f"  {'yes' if slope.pvalue <= 0.05 else 'not shown'}"
        )
