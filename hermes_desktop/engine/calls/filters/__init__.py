"""Each filter sees all that leaves the pipeline. `engine.py` lists them in order."""
