"""The methods of the RoFT study."""
