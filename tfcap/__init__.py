"""Image captions that name things."""
