"""What breeders record of each fruit, and of each achene."""

from skachene.traits.achenes import achene_table
from skachene.traits.fruit import measure
from skachene.traits.records import trait_table

__all__ = ["achene_table", "measure", "trait_table"]
