"""Real texts examined for someone who must act on the answer: in the terminal, on pages, and in a browser."""
