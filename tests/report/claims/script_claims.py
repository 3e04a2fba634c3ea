"""The sentences that a page's scripts compose. A run is a report, and an expression to evaluate in it."""

import json

EXPRESSION = {"has_condition_groups": True, "unmeasured_genes": ["hidden"]}
EDGE = {"rank": 3, "regulator": "TF00", "target": "G", "selected": True, "q_value": 0.01, "support": 0.9}
EDGE |= {"probability": 0.8, "rests_on": "neither", "driven_by": "x", "log2_fold_change": -2}
CHANGE = {"regulator": "R", "group": "ko", "against": "wt", "selected": True, "q_value": 0.01}
CHANGE |= {"change": "weaker", "strength": 0.4, "strength_against": 0.8}
REGULATOR = {"rank": 2, "direction": "up", "effect": 3, "selected": True, "q_value": 0.01, "expressed": True}


def describe_edge(report="analysis", expression=EXPRESSION, **fields):
    return report, f"describeEdge({json.dumps(EDGE | fields)}, {json.dumps(expression)})"


def describe_change(**fields):
    return "contrast", f"describeChange({json.dumps(CHANGE | fields)})"


def describe_regulator(**fields):
    return "ranking", f"describeRegulator('R', comparisons[0], {json.dumps(REGULATOR | fields)})"


def describe_missing_targets(**row):
    return "ranking", f"explainMissingTargets({json.dumps(row)})"


def describe_extremes(means, grouping=None, has_all_samples=True):
    ranked = [{"text": f"g{index}", "mean": mean} for index, mean in enumerate(means)]
    return "prior", f"describeActivityExtremes(...{json.dumps([ranked, grouping, has_all_samples])})"


def describe_figure(group_count):
    points = [{"group": f"g{index}", "replicate": "a", "y": index} for index in range(group_count)]
    return "ranking", f"describeActivityFigure('R', comparisons[0], {json.dumps(points)}).notes.join(' ')"


def describe_empty_table(rows, matched_values):
    """Each of `matched_values` is a condition that passes only the rows equal to it."""
    create_condition = "(value) => ({ description: `x = ${value}`, matches: (row) => row === value })"
    conditions = f"{matched_values}.map({create_condition})"
    return (
        "analysis",
        f"explainEmptyResult({rows}, {conditions}, 'edge').map((x) => x.textContent ?? x).join('')",
    )


RUNS = {
    "edge": describe_edge(),
    "no groups": describe_edge(expression=EXPRESSION | {"has_condition_groups": False}),
    "weak edge": describe_edge(selected=False, q_value=0.5, support=0.1, rests_on="untested"),
    "edge at the limits": describe_edge(selected=False, q_value=0.05004, support=0.498),
    "probability at the limit": describe_edge("prior", selected=False, probability=0.4999),
    "change at the limit": describe_change(selected=False, q_value=0.05004),
    "regulator at the limit": describe_regulator(selected=False, q_value=0.05004),
    "public evidence": describe_edge(evidence="binding"),
    "low rank": describe_missing_targets(rank=51, leading_targets="A, B"),
    "omitted targets": describe_missing_targets(rank=50, leading_targets="A, B"),
    "no targets": describe_missing_targets(rank=50, leading_targets=""),
    "uncorrelated": describe_edge(rests_on="untested"),
    "indirect": describe_edge(selected=False, via="V"),
    "samples": describe_edge(rests_on="samples"),
    "groups": describe_edge(rests_on="groups"),
    "response": describe_edge(rests_on="perturbation"),
    "unmeasured": describe_edge(rests_on="perturbation", regulator="hidden", log2_fold_change=None),
    "known": describe_edge("prior", known=True),
    "no known targets": describe_edge("prior", regulator="new", selected=False, probability=0.2),
    "weaker": describe_change(),
    "lost": describe_change(change="lost", strength=0.1),
    "reversed": describe_change(change="reversed", strength=-0.4),
    "regulator off": describe_change(change="lost", strength=0, regulator_off=True),
    "unchanged": describe_change(selected=False, q_value=0.5),
    "indirect change": describe_change(selected=False, via="V"),
    "regulator": describe_regulator(),
    "untested regulator": describe_regulator(selected=False, q_value=None, effect=-3, expressed=False),
    "no direction": describe_regulator(direction="", effect=0.5),
    "no row": ("ranking", "describeRegulator('R', comparisons[0])"),
    "2 groups": describe_figure(2),
    "40 groups": describe_figure(40),
    "trend": (
        "ranking",
        "activity.is_trend = true; const text = describeActivityFigure('R', comparisons[0], []).notes.join()"
        " + describeDirection(true, {}); activity.is_trend = false; text",
    ),
    "distinct means": describe_extremes([0.5, -0.5], {"name": "donor"}),
    "equal means": describe_extremes([0.01, -0.01], {"name": "donor"}),
    "some samples": describe_extremes([0.5, -0.5], has_all_samples=False),
    "no rows": describe_empty_table([], []),
    "one blocking filter": describe_empty_table([1], [1, 2]),
    "two blocking filters": describe_empty_table([1], [2, 3]),
    "complete page": ("analysis", "describeEdges(edges, 'summary')"),
    "incomplete page": (
        "analysis",
        "const edge = edges.shift(); const text = describeEdges(edges, 'summary'); edges.unshift(edge); text",
    ),
}
CLAIMS = {
    ("edge", "weak edge"): [
        "Rank 3, selected. Its q-value (0.010) is at most 0.05, and its support (90%) is at least 50%.",
        "The correlation does not rest on one or two samples",
    ],
    ("weak edge", "edge"): [
        "not selected",
        "is above 0.05",
        "is below 50%",
        "what drives the edge was not tested",
    ],
    ("edge at the limits", "weak edge"): ["(0.05004) is above 0.05, and its support (0.498) is below 50%"],
    ("probability at the limit", "known"): ["(0.4999) is below 0.5"],
    ("change at the limit", "unchanged"): ["q = 0.05004 is above 0.05"],
    ("regulator at the limit", "regulator"): ["not selected (q = 0.05004)"],
    ("public evidence", "edge"): ["Public data reports this edge: binding"],
    ("low rank", "omitted targets"): ["Only each group's top 50 and selected regulators have a table"],
    ("omitted targets", "no targets"): ["this page omits this table", "Its leading targets are A, B"],
    ("no targets", "low rank"): ["None of its targets adds to its score"],
    ("edge", "no groups"): ["nor only on differences between groups"],
    ("uncorrelated", "weak edge"): ["The method may have seen a curve"],
    ("indirect", "edge"): ["It is explained by V: both genes have a stronger edge"],
    ("samples", "edge"): ["(x), ringed in the plot"],
    ("groups", "edge"): ["rests only on the differences between groups (x). Within them there is"],
    ("response", "edge"): ["TF00 was perturbed, and the edge rests on how G responded"],
    ("response", "unmeasured"): ["(log2 fold change -2.00)", "The sign need not follow the slope"],
    ("unmeasured", "response"): ["was not measured, and is drawn as -1"],
    ("known", "no known targets"): ["in your prior", "is at least 0.5", "It weighs how much G is expressed"],
    ("no known targets", "known"): ["is below 0.5", "Your prior has no target of new"],
    ("weaker", "lost"): ["the correlation is weaker in ko than in wt, with the same sign"],
    ("lost", "regulator off"): ["in ko, the correlation is under 33% of that in wt, or within noise of 0"],
    ("reversed", "weaker"): ["has opposite signs on the two sides"],
    ("regulator off", "lost"): ["cannot be measured in ko", "R is not expressed in ko"],
    ("unchanged", "weaker"): ["Not selected in ko, against wt: q = 0.50 is above 0.05"],
    ("indirect change", "unchanged"): ["but is explained by V"],
    ("regulator", "untested regulator"): ["Its activity is higher than in wt", "It is selected (q = 0.010)"],
    ("untested regulator", "regulator"): [
        "The estimate of its activity is lower",
        "It has no q-value, so the rank is only descriptive",
        "R itself is not expressed",
    ],
    ("no direction", "regulator"): ["Its targets show no common direction"],
    ("no row", "regulator"): ["This page has no row for R"],
    ("40 groups", "2 groups"): ["30 of 40 groups are drawn"],
    ("2 groups", "trend"): ["Each point is one sample. Black marks are the mean"],
    ("trend", "regulator"): ["rises with genotype"],
    ("distinct means", "equal means"): ["Its activity is highest in g0, and lowest in g1"],
    ("equal means", "distinct means"): [
        "Its mean activity differs by under 0.2 SD between the groups of donor"
    ],
    ("some samples", "distinct means"): ["Among the samples shown"],
    ("no rows", "one blocking filter"): ["There is no edge to list"],
    ("one blocking filter", "two blocking filters"): ["No edge is left by this: x = 2"],
    ("two blocking filters", "one blocking filter"): ["x = 3 together. Remove them all"],
    ("incomplete page", "complete page"): ["this page holds summary"],
}
