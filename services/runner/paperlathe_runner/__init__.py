"""The runner fetches resources and runs experiments. It holds no model key."""
