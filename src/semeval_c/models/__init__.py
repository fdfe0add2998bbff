"""The models: their contract (`base`), settings, registry and saved folder, and a subpackage for each family."""
