"""What spaCy sees: the component, its decoder and the tokenizers."""
