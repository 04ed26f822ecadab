"""What spamlens keeps: quarantined mail, labels and model versions, in one database."""
