"""The shipped weights. The modules beside them train them again."""

from pathlib import Path

PRETRAINED = Path(__file__).parent / "strawberry.safetensors"
PHOTO_COUNTER = Path(__file__).parent / "photo.safetensors"
OUTLINER = Path(__file__).parent / "outliner.safetensors"
FOCUS_POOLER = Path(__file__).parent / "pooler.safetensors"
