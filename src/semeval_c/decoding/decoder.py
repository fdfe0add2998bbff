"""Until every import names `outputs.py`."""

from semeval_c.decoding.outputs import *  # noqa: F403
from semeval_c.decoding.outputs import mean_opinion

decode = mean_opinion
