"""Make models: data, networks, training, export and evaluation."""
