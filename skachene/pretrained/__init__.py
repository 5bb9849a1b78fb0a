"""The shipped model's weights. ``python -m skachene.pretrained`` trains them again."""

from pathlib import Path

PRETRAINED = Path(__file__).parent / "strawberry.safetensors"
