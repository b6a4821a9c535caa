"""What unnamed numbers mean: their arrangement, which are coordinates, and which way is up.

Readers hand on what a file states, and every guess is made here. A guess rests on evidence that
holds for any skeleton (`evidence`), or on human proportions (`pose.layouts`). It is taken only when
it clearly wins. Otherwise the error names the cause, and a hint that settles it.
"""
