"""Users' models: the env that each needs, playing it from Python, and exporting it."""
