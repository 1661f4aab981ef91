"""What can be done with a picture's pixels without a model."""
