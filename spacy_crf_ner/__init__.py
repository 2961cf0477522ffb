"""Named-entity recognition for spaCy with a CRF on a BiLSTM or transformer."""
