"""Measures any system's captions of pictures outside COCO. See experiments/pictures/README.md."""
