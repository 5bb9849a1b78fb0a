import pytest

from skachene import datasets


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        ("make_tray", {"n_fruit": 0}, "n_fruit"),
        ("make_cone_stack", {"size": 64.0}, "size"),
        ("make_cone_stack", {"n_frames": 0}, "n_frames"),
        ("make_strawberry_stacks", {"n_samples": -1}, "n_samples"),
        ("simulate_stack", {"seed": 0, "size": 4}, "size"),
        ("simulate_stack", {"seed": 0, "n_frames": 0}, "n_frames"),
    ],
)
def test_an_impossible_parameter_is_named(function, arguments, name):
    with pytest.raises(ValueError, match=name):
        getattr(datasets, function)(**arguments)
