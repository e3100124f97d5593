"""The stance papers' systems."""

from incong.plugins.specs import Architecture

_UCL_SETTINGS = {"epochs": 90, "patience": 90, "batch_size": 500, "learning_rate": 0.01}
_GODDEN_SETTINGS = {"split": "text", "validation_share": 0.4}
_LSTM_SETTINGS = _GODDEN_SETTINGS | {"batch_size": 64, "learning_rate": 0.002}
_VECTOR_ESTIMATOR = "classic:VectorEstimator"
ARCHITECTURES = [
    Architecture(name, "stance", f"{__name__}.{estimator}", settings, summary)
    for name, estimator, settings, summary in (
        ("fnc-baseline", "official:OfficialEstimator", {}, "The Fake News Challenge's gradient-boosting baseline."),
        ("ucl", "ucl:UclEstimator", _UCL_SETTINGS, "UCL's network over term frequencies (Riedel et al., 2017)."),
        ("ucl-ensemble", "ucl:EnsembleEstimator", _UCL_SETTINGS, "The deep ensemble of three such networks."),
        (
            "eigenvector",
            _VECTOR_ESTIMATOR,
            _GODDEN_SETTINGS | {"representation": "eigenvector"},
            "An SVM over each text's top eigenvector (Godden et al.).",
        ),
        (
            "best-sentences",
            _VECTOR_ESTIMATOR,
            _GODDEN_SETTINGS | {"representation": "sentences"},
            "An SVM over the three sentences closest to the headline (Godden et al.).",
        ),
        (
            "mixed-vectors",
            _VECTOR_ESTIMATOR,
            _GODDEN_SETTINGS | {"representation": "mixed", "select": True, "pieces": "halves"},
            "An SVM over eigenvectors and mean vectors, with features chosen by trees (Godden et al.).",
        ),
        (
            "bilstm",
            "lstm:BilstmEstimator",
            _LSTM_SETTINGS,
            "A bidirectional LSTM over headline and body (Godden et al.).",
        ),
        (
            "conditional-lstm",
            "lstm:ConditionalEstimator",
            _LSTM_SETTINGS | {"pieces": "windows"},
            "A conditional bidirectional LSTM with attention (Godden et al.).",
        ),
    )
]
