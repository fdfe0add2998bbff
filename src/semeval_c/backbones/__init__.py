"""Loads and runs pretrained transformers, in torch or in ONNX Runtime, and caches what they compute.

Importing this package sets two environment variables, because native libraries read them only as they start.
"""

import os

# Otherwise ONNX Runtime keeps a device id and a telemetry store in the user's cache.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The tokenizers' thread pool keeps to a container's quota by itself, but does not know `OMP_NUM_THREADS`.
if os.environ.get("OMP_NUM_THREADS", "").isdecimal():
    os.environ.setdefault("RAYON_NUM_THREADS", os.environ["OMP_NUM_THREADS"])
