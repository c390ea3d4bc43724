"""What is checked of written code: by reading it, by running it, and by review."""
