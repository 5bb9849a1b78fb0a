"""The columns that describe a fruit, and so can be averaged over a cultivar."""

from typing import NamedTuple


class Trait(NamedTuple):
    """What a report calls a trait, and its power of length."""

    title: str
    power: int = 0

    def unit(self, length: str) -> str:
        """Its unit, given that of length."""
        return {-2: f"per {length}²", 0: "", 1: length, 2: f"{length}²", 3: f"{length}³"}[
            self.power
        ]


TRAITS = {
    "count": Trait("Achenes seen"),
    "total": Trait("Achenes on the whole fruit"),
    "density": Trait("Density", -2),
    "density_tip": Trait("Density at the tip", -2),
    "density_middle": Trait("Density in the middle", -2),
    "density_shoulder": Trait("Density on the shoulder", -2),
    "spacing_mean": Trait("Spacing", 1),
    "spacing_std": Trait("Spacing, SD", 1),
    "size_median": Trait("Achene size", 1),
    "size_iqr": Trait("Achene size, IQR", 1),
    "height_median": Trait("Achene height", 1),
    "height_iqr": Trait("Achene height, IQR", 1),
    "position_median": Trait("Achene position"),
    "position_iqr": Trait("Achene position, IQR"),
    "length": Trait("Length", 1),
    "width": Trait("Width", 1),
    "thickness": Trait("Thickness", 1),
    "length_to_width": Trait("Length over width"),
    "widest_at": Trait("Widest at"),
    "area": Trait("Area", 2),
    "volume": Trait("Volume", 3),
    "skin_l": Trait("Skin L*"),
    "skin_a": Trait("Skin a*"),
    "skin_b": Trait("Skin b*"),
    "achene_l": Trait("Achene L*"),
    "achene_a": Trait("Achene a*"),
    "achene_b": Trait("Achene b*"),
}
