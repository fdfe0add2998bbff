"""`compare`: any systems on any labelled files, and its report."""
