"""Each gate judges a request before it is sent. `engine.py` lists them in order."""
