"""The renderer of photographs. Colours are linear light, and z points at the camera."""
