"""What booths and the server share: messages, keys, logging."""

__version__ = "0.2.0"
