"""Loads and runs pretrained transformers, in torch or in ONNX Runtime, and caches what they compute.

`pretrained.py` loads a transformer, and `runner.py` runs it over long texts in sliding windows. `language_model.py` and
`embeddings.py` extract features from a frozen one. `export.py`, `outliers.py` and `codebooks.py` make quantized ONNX
graphs, which `graphs.py` runs.

Importing this package sets two environment variables, because native libraries read them only as they start.
"""

import os

# Otherwise ONNX Runtime keeps a device id and a telemetry store in the user's cache.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The tokenizers' thread pool keeps to a container's quota by itself, but does not know `OMP_NUM_THREADS`.
if os.environ.get("OMP_NUM_THREADS", "").isdecimal():
    os.environ.setdefault("RAYON_NUM_THREADS", os.environ["OMP_NUM_THREADS"])
