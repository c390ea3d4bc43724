"""What goes into the coder's prompts, and how its replies are read."""
