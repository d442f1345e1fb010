"""Tables for a paper, the methods section, and what is printed of p-values and hypotheses."""

import re
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

import robreg_core as rr

GAS = rr.datasets.load("whiteside")
A, B = np.random.default_rng(0).normal(size=(2, 40))
TEXTS = [
    *("a|b", "a\\|b", "ends\\", "_x_ *y* **z**", "$5 or $6", "50% & #1", "&amp;", "{a}}", "`c`"),
    *(
        "<b>x</b>",
        "<!-- x",
        "a < b",
        "[1] a",
        "[a](b)",
        "![a](b)",
        "[a]: b",
        "~~s~~",
        "^2",
        "é β 群",
    ),
    *("two\n\nlines", "a\r\n---", "# h", "- item", "+ item", "1. item", "2) item", "> q", "---"),
    *("===", "    code", "```", "***", "<http://a.b>", "\\input{x}"),
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts += [" ".join(data.split())] * bool(data.strip())


def everywhere(text):
    return rr.Inference(text, [text], groups=[text, "b"], estimate_1=1.5, notes=[text])


def cells(result, **options):
    lines = [line for line in result.to_markdown(**options).splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in [lines[0], *lines[2:]]]


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text_in_markdown_and_html(text):
    result, shown = everywhere(text), " ".join(text.split())
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(result.to_markdown())
    for page in (Page(rendered), Page(result.to_html())):
        assert page.texts == [shown, shown, shown, "1.5", shown]
        assert page.tags - {"p", "div"} == {"strong", "table", "thead", "tbody", "tr", "th", "td"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$5 & 50% #1 x_2", r"\$5 \& 50\% \#1 x\_2"),
        ("\\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]*", "{[}1{]}{*}"),
        ("<a|b>", r"\textless{}a\textbar{}b\textgreater{}"),
        ("~^", r"\textasciitilde{}\textasciicircum{}"),
        ("a---b\n\nc\x00é", "a-{}-{}-b c é"),
        ("TNF-β ≥ Δ1, λ", r"TNF-$\beta$ $\geq$ $\Delta$1, $\lambda$"),
        ("ζωή", "ζωή"),
    ],
)
def test_text_stays_text_in_latex(text, expected):
    assert everywhere(text).to_latex().count(expected) == 4


def test_numbers_follow_the_standard_error():
    result = rr.Inference(
        "Test",
        ["large", "small", "tiny", "untested"],
        estimate=[100000.123, -0.12345, 1.5e-12, 2],
        se=[0.25, 0.0456, 1e-13, np.nan],
        ci_low=[99999.6, -np.inf, 1e-12, np.nan],
        ci_high=[100000.6, -0.04, 2e-12, np.nan],
        pvalue=[1e-30, 0.0123, 0.9999, np.nan],
        confidence_level=0.9,
    )
    assert cells(result) == [
        ["", "Estimate", "SE", "90% CI", "p"],
        ["large", "100000.12", "0.25", "[99999.60, 100000.60]", "< .001"],
        ["small", "-0.123", "0.046", "(-inf, -0.040]", ".012"],
        ["tiny", "1.5e-12", "1e-13", "[1e-12, 2e-12]", "> .999"],
        ["untested", "2.00", "", "", ""],
    ]
    assert r"small & $-0.123$ & 0.046 & $(-\infty, -0.040]$ & .012 \\" in result.to_latex()
    assert r"$1.5\times10^{-12}$" in result.to_latex()
    chosen = cells(result[1], columns=["pvalue", "df", "ci_high"], decimals=1)
    assert chosen == [["", "p", "90% CI"], ["small", ".012", "(-inf, -0.0]"]]
    assert result.to_markdown(caption="Mine").startswith("**Mine**\n\n|")


def test_a_limit_near_zero_shows_its_side():
    result = rr.Inference("Test", ["a"], estimate=-3.7, se=1.9, ci_low=-7.4, ci_high=-0.03)
    assert cells(result)[1] == ["a", "-3.70", "1.90", "[-7.40, -0.03]"]


@pytest.mark.parametrize("compare", [rr.compare_lines, rr.ancova])
def test_simultaneous_intervals_are_called_so(compare):
    joint, single = (
        compare("Gas ~ Temp", GAS, group="Insul", adjust=how) for how in ("smm", "none")
    )
    assert "simultaneous" in joint.to_markdown()
    assert "simultaneous" in joint.describe()
    assert "simultaneous" not in single.to_markdown() + joint.equivalence(1).to_markdown()


@pytest.mark.parametrize(
    "options",
    [{"columns": ["p"]}, {"columns": []}, {"columns": 3}, {"decimals": -1}, {"caption": 1}],
)
def test_odd_options_are_refused(options):
    with pytest.raises(rr.InputError, match=next(iter(options))):
        rr.yuen(A, B).to_latex(**options)


def test_a_long_table_is_exported_whole():
    assert len(cells(rr.Inference("Many", [*map(str, range(300))], pvalue=0.5))) == 301


def test_a_summary_has_both_tables():
    summary = rr.fit("Gas ~ Temp * Insul", GAS, estimator="ols").summary()
    assert summary.to_latex().count(r"\begin{table}") == summary.to_html().count("<table>") == 2
    assert summary.to_latex(columns=["estimate"]).count(r"\begin{table}") == 1
    assert "R-squared" in summary.to_markdown()
    assert re.search("least squares.*type II", summary.describe())


@pytest.mark.parametrize(
    ("call", "printed", "in_paper"),
    [
        (lambda **o: rr.yuen(A + 5, B, method="bootstrap_t", **o), "<0.00051", "< .001"),
        (lambda **o: rr.compare_locations(A + 5, B, **o), "<0.001", "< .001"),
        (lambda **o: rr.compare_locations(A + 5, B, n_resamples=199, **o), "<0.01", "< .010"),
        (lambda **o: rr.location_test(A + 5, alternative="greater", **o), "<0.0005", "< .001"),
        (lambda **o: rr.compare_locations(A, B, **o).equivalence(5), "<0.0005", "< .001"),
        (
            lambda **o: rr.compare_quantiles(A + 9, B, q=[0.4, 0.6], null=[0, 9], **o),
            "<0.002",
            "< .002",
        ),
        (lambda **o: rr.linearity_test(A, A**2 + B / 9, n_resamples=99, **o), "<0.011", "< .011"),
    ],
)
def test_a_pvalue_at_the_floor_is_a_bound(call, printed, in_paper):
    result = call(rng=1)
    assert printed in repr(result).split()
    assert in_paper in cells(result)[1]
    assert "bound" in result.describe()


def test_other_pvalues_are_numbers():
    fit = rr.fit("Gas ~ Temp + Insul", GAS)
    for result in (fit.infer(rng=1), fit.anova(rng=1), rr.compare_locations(A, B, rng=1)):
        assert "<" not in repr(result)
        assert "bound" not in result.describe()


def test_a_one_sided_hypothesis_is_in_words():
    result = rr.yuen("Gas ~ Insul", GAS, alternative="less")
    for text in (repr(result), result.describe(), result.to_markdown()):
        assert "After minus Before) is less than 0: lower for After than for Before." in text
    assert "is greater than 2." in repr(rr.yuen(A, B, alternative="greater", null=2))
    assert "true value is greater than -1." in repr(rr.yuen(A, B).equivalence((-1, np.inf)))


def test_a_frame_keeps_the_groups_and_the_direction():
    frame = rr.compare_slopes("Gas ~ Temp", GAS, group="Insul", estimator="ols").to_frame()
    assert frame.to_csv().startswith("After minus Before,")
    assert frame.attrs["groups"] == ("After", "Before")


def test_the_methods_section_says_what_was_done():
    gas = GAS.assign(house=np.arange(56) // 2, weight=np.arange(56) % 7)
    gas.loc[1, "Gas"] = np.nan
    model = {"cluster": "house", "weights": "weight", "weight_type": "sampling"}
    result = rr.fit("Gas ~ Temp", gas, estimator="huber", **model).infer(
        "calibrated", n_resamples=99, rng=7, confidence_level=0.9
    )
    for part in (
        rr.__version__,
        "Huber's M-estimator (Huber 1973)",
        "47 observations in 27 clusters",
        "sampling weights",
        "left out 9 observations",
        "1 for missing values",
        "8 for a weight of 0",
        "99 resamples of whole clusters, with the seed 7",
        "90%",
        "two-sided",
        "not adjusted",
    ):
        assert part in result.describe()
    anova = rr.trimmed_anova("Gas ~ Insul", GAS).describe()
    assert not re.search("resampl|sided|Interval|weight|cluster|left out|adjusted for", anova)


def test_the_methods_section_names_the_family_that_was_adjusted():
    x, y = np.random.default_rng(1).normal(size=(2, 120))
    result = rr.compare_slopes(x, y, group=np.arange(120) % 3, compare="pairwise", estimator="ols")
    assert re.search("adjusted for multiplicity.*within a coefficient", result.describe())


def test_only_corrections_that_acted_are_described():
    def said(a, b, q):
        return re.findall(r"\w+_correction", rr.compare_quantiles(a, b, q=q, rng=1).describe())

    assert said(A, B, 0.5) == []
    assert said(A, B, 0.1) == ["tail_correction"]
    assert said(A.round(), B.round(), 0.5) == ["tie_correction"]


@pytest.mark.parametrize("name", rr.estimator_names())
def test_no_report_gives_an_estimators_code_name(name):
    x = np.arange(1, 41)
    fit = rr.fit(x, x + np.sin(x), estimator=name)
    result = fit.infer(n_resamples=19, rng=1)
    for text in repr(fit), result.to_markdown(), result.describe():
        assert not re.search(rf"by {name}\b(?! regression)|{type(fit.estimator).__name__}\(", text)


@pytest.mark.parametrize(
    ("estimator", "heading", "described"),
    [
        ("mm", "the MM-estimator", "the MM-estimator (Yohai 1987) with efficiency = 0.95."),
        (rr.Huber(2), "Huber's M-estimator with c = 2.0", "(Huber 1973) with c = 2.0."),
        (
            rr.Skipped(rr.LTS(reweight=True)),
            "the skipped form of reweighted least trimmed squares",
            "fitted by the skipped form",
        ),
    ],
)
def test_an_estimator_is_named_with_its_options(estimator, heading, described):
    fit = rr.fit("Gas ~ Temp", rr.datasets.load("whiteside"), estimator=estimator)
    result = fit.infer(n_resamples=99, rng=1)
    assert result.method.startswith(f"Regression of Gas by {heading}, ")
    assert described in result.describe()


def test_a_methods_section_names_the_model(tmp_path):
    trial = rr.datasets.load("anorexia").assign(site=np.arange(72) % 3)
    draws = {"n_resamples": 99, "rng": 1}
    joint = rr.fit("Postwt ~ 0 + Prewt + site", trial).contrast("Prewt = 1, site", joint=True)
    assert "The model was Postwt ~ 0 + Prewt + site." in joint.describe()
    assert "The F tests were of Prewt = 1, site = 0." in joint.describe()
    slopes = rr.compare_slopes("Postwt ~ Prewt", trial, group="site", compare="pairwise", **draws)
    slopes.save(tmp_path / "slopes.json")
    words = rr.load(tmp_path / "slopes.json").describe()
    assert "The model was Postwt ~ Prewt, within each site (0, 1, 2)." in words
    paths = rr.mediation(trial, x="site", mediator="Prewt", y="Postwt", covariates="Treat", **draws)
    assert "Both regressions adjust for Treat." in paths.describe()


def test_regions_in_calendar_years_show_the_gap_between_them():
    rng = np.random.default_rng(1)
    year, group = rng.uniform(2020, 2022, 200), np.arange(200) % 2
    result = rr.compare_lines(
        year, 4 * group * (year - 2021) + rng.normal(size=200), group=group, rng=1
    )
    (_, before), (after, _) = result.regions
    assert f"to {before:.6g} and {after:.6g} to" in str(result)


def test_an_estimate_that_rounds_to_zero_has_no_sign():
    result = rr.Inference("A test", ["x"], estimate=[-1e-33], se=[0.5])
    assert "-0.00" not in result.to_markdown()
    assert "0.00" in result.to_markdown()
