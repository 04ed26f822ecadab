"""Turn labelled mail into training batches."""
