"""Token classifiers in Hugging Face transformers' own format: running anyone's, and saving `baseline` as one."""
