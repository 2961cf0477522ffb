"""Help with labelling: what to label next, and what was labelled wrongly."""
