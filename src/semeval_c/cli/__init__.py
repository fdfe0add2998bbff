"""The commands, which read options and print results. Each imports its heavy libraries only when it runs."""
