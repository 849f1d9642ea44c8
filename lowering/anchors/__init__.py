"""Views of a kernel in linalg form and of its anchor, which schedulers and emitters share."""
