"""The training configs, which the wheel carries as `spacy_crf_ner.configs`."""
