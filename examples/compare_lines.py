"""At which temperatures did insulating a house save gas, and how much?

Writes the figure to compare_lines.png, or to the path given as an argument.
"""

import sys

from matplotlib.figure import Figure

import robreg_core as rr

gas = rr.datasets.load("whiteside")
result = rr.compare_lines(
    "Gas ~ Temp", gas, group="Insul", levels=("Before", "After"), at=[0, 2, 4, 6, 8], rng=1
)
print(result)

figure = Figure(figsize=(9, 4.5), layout="constrained")
left, right = figure.subplots(1, 2, sharex=True)
result.plot(left).set_title("MM lines", fontsize="medium")
result.plot(right, kind="difference")
path = sys.argv[1] if len(sys.argv) > 1 else "compare_lines.png"
figure.savefig(path, dpi=130)
print(f"\nThe figure is in {path}")
