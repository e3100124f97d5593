"""The systems that Yoon et al. (2021) compare GHDE with."""

from incong.plugins.specs import Architecture

_GHDE_DATA_SETTINGS = {"sampling": "random"}
ARCHITECTURES = [
    Architecture(name, "incongruence", f"{__name__}.{estimator}", _GHDE_DATA_SETTINGS | settings, summary)
    for name, estimator, settings, summary in (
        ("ahde", "ahde:AhdeEstimator", {"batch_size": 120}, "The attentive hierarchical dual encoder."),
        (
            "xgb",
            "xgb:XgbEstimator",
            {"epochs": 50, "learning_rate": 0.1},
            "Boosted trees over TF-IDF and SVD features.",
        ),
        ("bde", "bde:BdeEstimator", {"batch_size": 120}, "A bilinear layer over a frozen BERT."),
        ("bert-nsp", "nsp:NspEstimator", {"epochs": 0}, "BERT's next-sentence prediction, calibrated but not trained."),
    )
]
