"""Small networks that learn logic gates under dropout (thesis sections 4.1 and 5)."""
