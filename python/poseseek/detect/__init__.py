"""Learning from labelled recordings, and scoring what was found."""
