"""GestureClassifier and its parts."""
