"""`faceserver demo`, the bundled generator, and what made it."""
