"""One reader a source. Each turns its files into human originals with their machine versions."""
