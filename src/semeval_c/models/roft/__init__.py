"""The methods of the study on RoFT (Real or Fake Text), whose passages turn from human to machine at a sentence."""
