"""What a body tells about a file: its points' names, their bones and the up axis."""
