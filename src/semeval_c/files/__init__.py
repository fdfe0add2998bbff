"""Reading and writing files: JSONL and tables in, atomic and guarded writes out, and downloads."""
