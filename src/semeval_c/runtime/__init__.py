"""Running pretrained models: backbones, token scores, devices, ONNX and the cache."""
