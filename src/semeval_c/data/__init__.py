"""Reading, fetching, splitting and making labelled texts."""
