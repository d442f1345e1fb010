"""Belgian phone calls under every estimator. For six years, minutes were counted instead of calls.

Writes the figure to phones.png, or to the path given as an argument.
"""

import sys

from matplotlib.figure import Figure

import robreg_core as rr

phones = rr.datasets.load("phones")
figure = Figure(figsize=(14, 7), layout="constrained")
panels = figure.subplots(3, 6, sharex=True, sharey=True)

print("estimator        intercept   slope  outlying years")
for name, ax in zip(rr.estimator_names(), panels.flat, strict=False):
    fit = rr.fit("calls ~ year", phones, estimator=name)
    years = " ".join(map(str, phones.year[fit.rows[fit.outliers]]))
    print(f"{name:16}{fit.coef[0]:10.2f}{fit.coef[1]:8.3f}  {years}")
    fit.plot(ax).set_title(name)
    if legend := ax.get_legend():
        legend.remove()
    ax.label_outer()

figure.suptitle("Millions of international calls from Belgium, with 95% bands and outliers ringed")
path = sys.argv[1] if len(sys.argv) > 1 else "phones.png"
figure.savefig(path)
print(f"\nThe figure is in {path}")
