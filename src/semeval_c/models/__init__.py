"""The contract, the card, the settings, the registry and the model folder. A family of models is a folder."""
