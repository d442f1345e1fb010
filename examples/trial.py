"""A three-arm trial, from the table to adjusted differences and a figure (trial.png)."""

import robreg_core as rr

trial = rr.datasets.load("anorexia")
trial["Treat"] = trial.Treat.astype("category").cat.reorder_categories(["Cont", "CBT", "FT"])
fit = rr.fit("Postwt ~ Treat * Prewt", trial)
print(fit.summary())
print(fit.slopes("Prewt", by="Treat", compare="control"))
differences = fit.means("Treat", compare="control")
print(differences)
differences.plot().figure.savefig("trial.png", dpi=150)
