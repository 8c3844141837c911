"""The heads that papers compare with. Their defaults were chosen on the suites' tuning halves."""

from functools import partial

from helagui.core.classify.heads.declaration import Head, Parameter

_HERE = "helagui.core.classify.heads"
_inductive = partial(Head, for_research=True)
_transductive = partial(Head, for_research=True, sees_queries=True)


def _sharpness(default: float) -> Parameter:
    return Parameter(default, "Multiplies the similarities before a softmax", 0.01, 1000)


_RECTIFYING = {
    "sharpness": _sharpness(10.0),
    "shift": Parameter(
        1.0, "How far the queries move to the examples' mean, to join a class", 0, 1
    ),
    "final_shift": Parameter(1.0, "How far they move to be classified", 0, 1),
}


RESEARCH_HEADS = {
    "matching": _inductive(
        "Matching",
        f"{_HERE}.matching:matching",
        {"sharpness": _sharpness(100.0)},
        scorer=f"{_HERE}.matching:Attention",
        about="the examples vote, by their likeness",
    ),
    "ridge": _inductive(
        "Ridge regression",
        f"{_HERE}.ridge:ridge",
        {"penalty": Parameter(0.03, "The weight of the L2 penalty", 0.001, 1000)},
        about="least squares, as in R2-D2",
    ),
    "laplacianshot": _transductive(
        "LaplacianShot",
        f"{_HERE}.laplacian_shot:laplacian_shot",
        {
            "neighbours": Parameter(2, "How many other queries each one listens to", 1, 100),
            "smoothing": Parameter(0.7, "The weight of their labels", 0, 100),
            "steps": Parameter(20, "How often the labels spread", 0, 1000),
            **_RECTIFYING,
        },
        scorer=None,
        about="near queries agree, and it cannot be exported",
    ),
    "bd-cspn": _transductive(
        "BD-CSPN",
        f"{_HERE}.bd_cspn:bd_cspn",
        _RECTIFYING,
        about="the queries correct the prototypes",
    ),
    "tim": _transductive(
        "TIM",
        f"{_HERE}.tim:tim",
        {
            "steps": Parameter(50, "How many steps Adam takes", 0, 2000),
            "rate": Parameter(0.0003, "The learning rate", 0, 1),
            "sharpness": _sharpness(50.0),
            "fit": Parameter(0.1, "The weight of the support set's cross-entropy", 0, 100),
            "certainty": Parameter(0.1, "The weight of each query's entropy", 0, 100),
            "balance": Parameter(1.0, "The weight of the entropy of the classes' shares", 0, 100),
            "cosine": Parameter(0, "1 compares by cosine, and 0 by distance", 0, 1),
        },
        most_classes=200,
        about="uses the queries, and favours equally common classes",
    ),
    "pt-map": _transductive(
        "PT-MAP",
        f"{_HERE}.pt_map:pt_map",
        {
            "power": Parameter(0.5, "Each feature is raised to it", 0.1, 2),
            "sharpness": _sharpness(100.0),
            "steps": Parameter(10, "How often the class centres move", 0, 1000),
            "rate": Parameter(0.4, "How far they move each time", 0, 1),
        },
        scorer=f"{_HERE}.pt_map:Powered",
        most_classes=200,
        about="uses the queries, and forces equally common classes",
    ),
}
