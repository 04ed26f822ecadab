"""`spamlens retrain`: fit a model to one site's labels, and test it. Only `--full` needs torch."""
