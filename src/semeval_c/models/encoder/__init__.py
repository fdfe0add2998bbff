"""The settings, the network and the ONNX form of the fine-tuned encoder. `evidence/fine_tuned.py` trains it."""
