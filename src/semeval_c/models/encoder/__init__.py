"""The settings, the network and the ONNX form of the fine-tuned encoder. `taggers/fine_tuned.py` trains it."""
