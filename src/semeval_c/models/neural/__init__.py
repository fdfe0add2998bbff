"""What models with a network share. Only this folder and those of the families import torch."""
