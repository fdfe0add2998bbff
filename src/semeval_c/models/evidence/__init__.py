"""Our models, which give each word its log odds of being a machine's."""
