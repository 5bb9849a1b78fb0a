import numpy as np
import pandas as pd
import pytest

from skachene import FineTuner, InputError, load_model
from skachene.evaluation import score_scans, summarize
from skachene.io import load_labels


def test_no_fold_trains_on_a_group_that_it_counts(harvest, monkeypatch):
    scans, keypoints = load_labels("scans", "labels")
    model, trained = load_model("model.safetensors"), []
    monkeypatch.setattr(FineTuner, "fit", lambda self, X, y: trained.append(X) or self.estimator)
    scores = score_scans(model, scans, keypoints, groups=list("xyxy"), folds=5)
    assert sorted(trained) == [scans[0::2], scans[1::2]]
    assert scores.equals(score_scans(model, scans, keypoints, groups=list("xyxy")))
    with pytest.raises(InputError, match="two groups"):
        score_scans(model, scans, keypoints, groups=list("xxxx"), folds=2)


def test_summary_pools_points_and_counts():
    columns = {"true": [10, 30, 0], "predicted": [13, 26, 0], "matched": [9, 25, 0]}
    scores = pd.DataFrame({"group": ["a", "a", "bare"], **columns})
    summary = summarize(scores)
    expected = [2, 20, 3.5, 12.5**0.5, -0.5, 34 / 39, 34 / 40, 68 / 79]
    assert summary.loc["a"].tolist() == pytest.approx(expected)
    assert summary["f1"].tolist() == pytest.approx([68 / 79, 1, 68 / 79])
    assert summarize(scores.assign(matched=np.nan))["f1"].isna().all()
