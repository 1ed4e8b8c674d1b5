"""Finding the parameters that best explain a subject's responses."""
