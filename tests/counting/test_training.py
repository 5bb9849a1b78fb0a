import pickle

import numpy as np
import pytest
import torch
from sklearn.base import clone
from skorch.callbacks import (
    Callback,
    EarlyStopping,
    EpochScoring,
    GradientNormClipping,
    LRScheduler,
)
from torch import nn

from skachene import DensityCounter, GNetCounter, load_model, save_model
from skachene.metrics import evaluate


class Shallow(nn.Sequential):
    def __init__(self, channels, hidden=6):
        layers = nn.Conv2d(channels, hidden, 5, padding=2), nn.ReLU(), nn.Dropout(0.01)
        super().__init__(*layers, nn.Conv2d(hidden, 1, 3, padding=1))


class Lazy(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.LazyConv2d(1, 5, padding=2)

    def forward(self, x):
        return self.layer(x).view(len(x), *x.shape[2:])


class Spy(Callback):
    def on_train_end(self, net, X, **kwargs):
        self.data_, self.callbacks_ = X, dict(net.callbacks_)
        self.rate_ = net.optimizer_.param_groups[0]["lr"]


@pytest.mark.parametrize("module", [Shallow, Shallow(1), Lazy])
def test_your_own_module_trains_clones_and_pickles(make_spots, tiny, module, tmp_path):
    counter = GNetCounter(module=module, learning_rate=0.03, **tiny).fit(*make_spots(4))
    assert evaluate(pickle.loads(pickle.dumps(counter)), *make_spots(3, seed=1))["f1"] == 1
    assert clone(counter).fit(*make_spots(4)).history_ == counter.history_
    with pytest.raises(TypeError, match="joblib"):
        save_model(counter, tmp_path / "model")


def test_a_module_takes_arguments_as_in_skorch_and_may_be_coarse(make_spots, tiny):
    counter = clone(DensityCounter(module=Shallow, **tiny).set_params(module__hidden=3))
    assert len(counter.fit(*make_spots(2)).weights_.state["module.0.bias"]) == 3
    counter.set_params(module=nn.Sequential(Shallow(1), nn.AvgPool2d(4)), learning_rate=0.02)
    assert counter.fit(*make_spots(8)).score(*make_spots(3, seed=1)) > -1
    with pytest.raises(ValueError, match=r"\(n, 1, H, W\)"):
        counter.set_params(module=nn.Conv2d(1, 2, 3)).fit(*make_spots(1))


def test_callbacks_join_or_replace_the_stock_ones(make_spots, tiny, tmp_path):
    score = EpochScoring(lambda net, X, y: 7.0, name="seven")
    given = [spy := Spy(), GradientNormClipping(1), score]
    counter = GNetCounter(**tiny, callbacks=given).fit(*make_spots(2))
    assert isinstance(spy.data_, torch.utils.data.Dataset) and spy.rate_ == 0
    assert type(spy.callbacks_["early_stopping"]) is EarlyStopping
    assert [list(row) for row in counter.history_] == [
        ["epoch", "train_loss", "valid_loss", "seven"]
    ] * 2
    save_model(counter, tmp_path / "model")
    assert load_model(tmp_path / "model")[-1].history_ == counter.history_

    halving = LRScheduler("StepLR", step_size=1, gamma=0.5)
    stop = EarlyStopping(patience=1, threshold=1, threshold_mode="abs")
    counter.set_params(max_epochs=9, callbacks=[spy, halving, stop]).fit(*make_spots(2))
    assert len(counter.history_) == 2 and spy.rate_ == pytest.approx(0.005 / 4)
    counter.set_params(max_epochs=1, callbacks=[spy, ("lr_scheduler", None)]).fit(*make_spots(2))
    assert spy.rate_ == 0.005


def test_a_diverged_training_is_an_error(make_spots, tiny):
    module = Shallow(1)
    module[0].bias.data.fill_(np.inf)
    with pytest.raises(ValueError, match="diverged"):
        GNetCounter(module=module, **tiny).fit(*make_spots(1))
