import os

# ONNX Runtime reads this as it is imported. Without it, it keeps a device id and a telemetry store in the user's cache.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
