"""Face spaces, and how they are built from latent codes or photographs."""
