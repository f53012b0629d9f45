"""Serving booths: endpoint (ZeroMQ) -> dispatcher -> rules (the store) and look-ahead (the generator)."""
