"""What booths and the server share: messages, keys, logging."""
