"""The boundary study on Real or Fake Text (RoFT), whose passages of ten sentences turn from human to machine.

An index is always that of a passage's last human sentence, from 0, so 9 means all human.
"""
