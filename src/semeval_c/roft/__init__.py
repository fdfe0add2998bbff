"""The RoFT study. An index is always that of the last human sentence, from 0; 9 is all human."""
