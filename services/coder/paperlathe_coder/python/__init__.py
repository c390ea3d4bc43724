"""All that knows the syntax and tools of Python, the language of generated code."""
